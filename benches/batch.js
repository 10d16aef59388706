// The textbook policies on the command line, beside gawk and two Python simulators.
import assert from "node:assert";
import path from "node:path";
import { cost, data, easyOnAMillion, gawkSeconds, median, pythonWith, repeatedLog, report, runCost } from "./measure.js";

export default function batch() {
  // In turns, so that both meet the same drift.
  const turns = Array.from({ length: 15 }, () => ({ gawk: gawkSeconds(1), ...easyOnAMillion(1) }));
  report("gawk summing a column of a million jobs", median(turns.map((turn) => turn.gawk)), "CPU s");
  report("easy on them", median(turns.map((turn) => turn.seconds)), "CPU s");
  report("easy on them, peak memory", turns[0].megabytes, "MB");
  report("easy / gawk", median(turns.map((turn) => turn.seconds / turn.gawk)), "×", { most: 2 });

  const formula = runCost([repeatedLog(35), "--policy", "custom"], 5);
  const builtIn = easyOnAMillion(5);
  assert.equal(formula.figures.digest, builtIn.figures.digest);
  report("custom in arrival order / easy", formula.seconds / builtIn.seconds, "×", { most: 2 });

  const kth = repeatedLog(1);
  const conservative = runCost([kth, "--policy", "conservative"], 41);
  const reference = cost(["python3", process.env.REFERENCE_BATCH ?? data("../tools/ref_batch.py"), kth, "cons"], 5);
  assert(reference.output.includes(`'sum_wait': ${conservative.figures.sum_wait_s},`), "the two disagree");
  report("conservative on KTH", conservative.seconds, "CPU s");
  report("plain Python, with the same sum of waits / conservative", reference.seconds / conservative.seconds, "×", { least: 30 });

  const easy = runCost([kth, "--policy", "easy"], 101);
  const accasim = cost([pythonWith("accasim==1.1.3", "3.8"), path.join(import.meta.dirname, "accasim_easy.py"), kth, easy.figures.cpus], 1);
  report("easy on KTH", easy.seconds, "CPU s");
  report("AccaSim's EASY on KTH", accasim.seconds, "CPU s");
  report("AccaSim / easy", accasim.seconds / easy.seconds, "×", { least: 1000 });
}
