// A million jobs under EASY: the command line beside a plain Python version, then the page.
import assert from "node:assert";
import { cliPath, drop, reach, run } from "../tests/browser/harness.js";
import { cpuTime, data, inChromium, repeatedLog, report, watchFrames } from "./measure.js";

export default async function batch() {
  const log = repeatedLog(35);
  const ours = cpuTime([cliPath, "run", log, "--policy", "easy", "--json"], 5);
  report("command line, reading and audit included", ours.seconds, "CPU s");
  const reference = cpuTime(["python3", process.env.REFERENCE_BATCH ?? data("../tools/ref_batch.py"), log, "easy"], 3);
  assert(reference.output.includes(`'sum_wait': ${JSON.parse(ours.output).sum_wait_s},`), "the two disagree");
  report("Python reference, same sum of waits", reference.seconds, "CPU s");
  report("reference / command line", reference.seconds / ours.seconds, "×");

  await inChromium(async (page) => {
    const phases = {
      "drop to drawn": () => drop(page, log).then(() => reach(page, "ready")),
      "EASY to drawn": () => run(page, { policy: "easy" }),
      playback: () => page.getByRole("button", { name: "Play" }).click().then(() => page.waitForTimeout(3000)),
    };
    for (const [name, work] of Object.entries(phases)) {
      const { seconds, p95, longest } = await watchFrames(page, work);
      if (name !== "playback") report(`Chromium, ${name}`, seconds, "s");
      report(`Chromium, ${name}: 95% of frames within`, p95, "ms");
      report(`Chromium, ${name}: longest frame`, longest, "ms");
    }
  });
}
