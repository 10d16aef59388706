// Which of the worker's code is fetched only when it is first called. These rules are about speed alone:
// wherever a function ends up, calling it fetches its part. A function that the compiler has merged into
// its only caller cannot be moved, so a part's entries have `#[inline(never)]`.
// tests/browser/download.spec.js holds a first run to the parts that it should need.

/** By part: patterns for the beginnings of the Rust paths in it. The first part that matches counts. */
export const PARTS = {
  studies: [
    "engine::(advice|forecast|comparison|html_report|anonymous|server::(compare|link_of_scenario)|session::Session>::propose)",
    "scenario::(advice|file|sizing|windows|link)", "analysis::(compare|winners)", "draw", "toml",
    "kinds::slurm::(forecast|knobs|conf_edit|Slurm as .*>::(knobs|outlook|with_nodes))",
    "serde_wasm_bindgen::de.*(::advice::|::forecast::|::proposed::|draw::|protocol::Wanted)",
  ],
  details: [
    "engine::(details|explain|job_table::JobTable>::rows|outputs::write|run_view::RunView>::(usage|output|explain|anonymised))",
    "analysis::usage::(?!of_measured_use)", "formula::(?!quoted)", "parts::custom(?!::(names|formulas::variables))", "export",
    "kinds::slurm::policy::(reasons|Slurm>::(reason|hindrance))", "serde_wasm_bindgen::de.*::usage::", "parts::backfill::conservative",
  ],
  proposals: ["kinds::slurm::proposed::(?!tables::rival_tables|.*>::main_name)", "diffy::(diff|patch|apply)", "nu_ansi_term", "anstyle"],
  changes: [
    "what_if::(growth::(?!apply)|hardware::edit_group$)", "kinds::slurm::(maintenance::(?!reserve)|accrual::(?!infer))", "engine::no_effect::unusable_group",
    "alloc::vec::Vec<\\(usize, schedarium::engine::files::OpenFile\\)> as core::clone",
  ],
  packing: ["flate2", "miniz_oxide", "crc32fast", "ruzstd", "rawzip", "read::unpack::(Named|Zstd|Bounded)"],
  json: ["serde_json::(de|lexical|read)", "kinds::slurm::formats::(sacct::(json|controller)|config::json)"],
  records: [
    "kinds::slurm::(examples|feed|formats::(status_feed|sacct::(squeue|mapped|sbatch)))", "(alloc::vec::Vec<schedarium::)?model::records::\\w+>? as .*Record>", "read::mapper::Schema",
    "kinds::batch::examples",
  ],
  text: ["encoding_rs::variant"],
  slurm: ["kinds::slurm"],
  kubernetes: ["kinds::pods::kubernetes", "read::yaml", "serde_saphyr", "granit_parser", "annotate_snippets"],
  pods: ["kinds::pods", "parts::nodes"],
  workflow: ["kinds::workflow", "quick_xml"],
  pool: ["kinds::(pool|sites)", "parts::pool"],
  formats: ["kinds::batch::formats::(accounting|batsim|nextflow)", "kinds::results", "report::results", "jiff::(span|fmt::friendly)"],
  faults: [
    "jiff::error", ".* as core::fmt::Debug>", ".* as serde_core::de::Expected>",
    // A sort falls back on these only for input that is laid out against it.
    "core::slice::sort::(unstable::heapsort|select::median_of_)",
  ],
  common: ["read::hosts", "model::fragmentation", "jiff::fmt::strtime::parse"],
};

/** By part: the symbols of the data that comes with it. Unlike code, data is not fetched on use, so only that part may read it. */
export const DATA = { text: /encoding_rs4data/, packing: /rawzip3crc/ };

/** For what two parts call. Most people bring a Slurm log, so they are spared what only the others share. */
export const partForAll = (...parts) => (parts.some((part) => ["slurm", "common"].includes(part)) ? "common" : "shared");

/** What every input needs of every kind: the tests by which a format is recognised. */
export const RECOGNISERS = /::formats\b.*(::(matches|starts|\w+_start|is_\w+)$|[A-Z]::\{closure#\d\} as .*FnOnce<\(&(str|\[.*\]),\)>)/;

/** A kind's short methods are mostly the trait's own, and sorts compare alike. The compiler keeps one of each, under any of their names. */
export const OFTEN_ALIKE = /as schedarium::(kinds::kind::Kind>::|model::compact_sort::)/;
