// HEFT beside anrg-saga, GRASP on the Wf-GPU instances, and a large graph in Chromium.
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import path from "node:path";
import { reach, run } from "../tests/browser/harness.js";
import { data, inChromium, pythonWith, report, runCost, watchFrames, workerMemory } from "./measure.js";

export default async function workflow() {
  const montage = data("workflow/wfformat/montage-chameleon-dss-15d-001.json");
  const own = runCost([montage], 101);
  const saga = JSON.parse(execFileSync(pythonWith("anrg-saga==2.0.2"), [path.join(import.meta.dirname, "saga_heft.py"), montage]));
  report("heft on the 2,122-task Montage, reading and audit included", own.seconds, "CPU s");
  report("anrg-saga's HEFT, scheduling only", saga.seconds, "CPU s");
  report("anrg-saga / heft", saga.seconds / own.seconds, "×", { least: 300 });
  report("the same, with anrg-saga's own reading counted too", (saga.reading + saga.seconds) / own.seconds, "×");
  report("anrg-saga's makespan / heft's", saga.makespan / own.figures.makespan_s, "×");

  const instances = readdirSync(data("workflow/wfgpu")).filter((name) => name.endsWith(".dag"));
  const searches = instances.map((name) => runCost([data(`workflow/wfgpu/${name}`), "--policy", "grasp"], 1).seconds);
  report(`grasp, the slowest of ${instances.length} instances`, Math.max(...searches), "CPU s");

  await inChromium(async (page) => {
    await page.locator("[data-example=layered]").click();
    await reach(page, "ready");
    const { seconds } = await watchFrames(page, () => run(page, { policy: "heft", set: { jobs: 100_000 } }));
    report("100,000 tasks in Chromium: generated, planned and drawn", seconds, "s");
    report("100,000 tasks in Chromium: WebAssembly memory", await workerMemory(page), "MB");
  });
}
