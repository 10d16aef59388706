// One packing test on the default Alibaba trace, natively and in Chromium.
import { drop, reach, run } from "../tests/browser/harness.js";
import { data, gawkSeconds, inChromium, median, report, runCost, workerMemory } from "./measure.js";

export default async function packing() {
  const lists = ["pod_list_default", "node_list_gpu_node"].map((name) => data(`placement/openb/openb_${name}.csv`));
  for (const policy of ["fgd", "foresight"]) {
    const { seconds: native, megabytes } = runCost([...lists, "--policy", policy, "--set", "fill=1.3"], 9);
    report(`${policy}: command line`, native, "CPU s");
    report(`${policy}: command line, peak memory`, megabytes, "MB");
    if (policy === "fgd") report("fgd / gawk on a million jobs", native / gawkSeconds(), "×", { most: 0.5 });
    await inChromium(async (page) => {
      await drop(page, ...lists);
      await reach(page, "ready");
      const [worker] = page.workers();
      // The worker's own time, from the request to its answer, without the page's drawing.
      await worker.evaluate(() => {
        const post = self.postMessage.bind(self);
        self.addEventListener("message", ({ data }) => data[1].Run && (self.began = performance.now()), true);
        self.postMessage = (message, transfer) => {
          if (message[1].Ran) self.took = performance.now() - self.began;
          post(message, transfer);
        };
        const receive = self.onmessage;
        self.onmessage = null;
        self.addEventListener("message", receive);
      });
      const [answered, drawn] = [[], []];
      for (let seed = 0; seed < 9; seed += 1) {
        const began = performance.now();
        await run(page, { policy, set: { fill: 1.3 }, seed });
        drawn.push((performance.now() - began) / 1000);
        answered.push((await worker.evaluate(() => self.took)) / 1000);
      }
      report(`${policy}: Chromium, the worker's run with its audit and timeline`, median(answered), "s");
      report(`${policy}: Chromium / command line`, median(answered) / native, "×");
      report(`${policy}: Chromium, request to drawn`, median(drawn), "s");
      report(`${policy}: Chromium, WebAssembly memory with ten runs kept`, await workerMemory(page), "MB");
    });
  }
}
