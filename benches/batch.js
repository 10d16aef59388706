// The textbook policies on the command line, beside gawk and two Python simulators.
import assert from "node:assert";
import path from "node:path";
import { cost, data, easyOnAMillion, gawkSeconds, pythonWith, repeatedLog, report, runCost } from "./measure.js";

export default function batch() {
  const [gawk, million] = [gawkSeconds(), easyOnAMillion()];
  report("gawk summing a column of a million jobs", gawk, "CPU s");
  report("easy on them", million.seconds, "CPU s");
  report("easy on them, peak memory", million.megabytes, "MB");
  report("easy / gawk", million.seconds / gawk, "×", { most: 2 });

  const kth = repeatedLog(1);
  const conservative = runCost([kth, "--policy", "conservative"], 9);
  const reference = cost(["python3", process.env.REFERENCE_BATCH ?? data("../tools/ref_batch.py"), kth, "cons"], 1);
  assert(reference.output.includes(`'sum_wait': ${conservative.figures.sum_wait_s},`), "the two disagree");
  report("conservative on KTH", conservative.seconds, "CPU s");
  report("plain Python, with the same sum of waits / conservative", reference.seconds / conservative.seconds, "×", { least: 30 });

  const easy = runCost([kth, "--policy", "easy"], 21);
  const accasim = cost([pythonWith("accasim==1.1.3", "3.8"), path.join(import.meta.dirname, "accasim_easy.py"), kth, easy.figures.cpus], 1);
  report("easy on KTH", easy.seconds, "CPU s");
  report("AccaSim's EASY on KTH", accasim.seconds, "CPU s");
  report("AccaSim / easy", accasim.seconds / easy.seconds, "×", { least: 1000 });
}
