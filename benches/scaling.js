// Each importer of jobs and each policy, at its usual size and at ten times that.
import { cliPath } from "../tests/browser/harness.js";
import { cost, report, runCost, scratchFile, settings } from "./measure.js";
import { TRACES } from "./traces.js";

/** By example: the jobs of a usual run, and the rest of its settings. */
const WORKLOADS = {
  year: [200_000, { size: 512, offered_load: 0.8 }],
  slurm: [40_000, { size: 100, offered_load: 0.7 }],
  gpus: [50_000, { size: 200 }],
  layered: [10_000, {}],
  pool: [100_000, { size: 200 }],
};
const EXAMPLE_OF_FAMILY = { batch: "year", slurm: "slurm", placement: "gpus", workflow: "layered", pool: "pool" };

/**
 * What a hundredth of the usual size costs is taken off both, or start-up would flatter the larger.
 * That is measured most often: a few milliseconds' error in it is a large part of the usual size.
 */
function compare(name, measure) {
  const [least, usual, large] = [measure(0.01, 15), measure(1, 7), measure(10, 3)];
  const growth = (cost) => (large[cost] - least[cost]) / 9.99 / ((usual[cost] - least[cost]) / 0.99);
  report(`${name}: time a job`, growth("seconds"), "×", { most: 1.3 });
  report(`${name}: memory a job`, growth("megabytes"), "×", { most: 1.3 });
}

export default function scaling() {
  for (const [format, write] of Object.entries(TRACES)) {
    compare(format, (scale, repeats) => cost([cliPath, "inspect", scratchFile(`${format}-${100_000 * scale}`, () => write(100_000 * scale))], repeats));
  }
  for (const { name, kind } of JSON.parse(cost([cliPath, "list", "policies", "--json"], 1).output)) {
    const example = EXAMPLE_OF_FAMILY[kind];
    // A study of sites has no list of jobs to lengthen.
    if (!example) continue;
    const [jobs, rest] = WORKLOADS[example];
    compare(name, (scale, repeats) => runCost([`example:${example}`, "--policy", name, ...settings({ jobs: jobs * scale, ...rest })], repeats));
  }
}
