// Explanations and the job table on a million-job run, in the page.
import { drop, reach, run } from "../tests/browser/harness.js";
import { inChromium, median, repeatedLog, report, watchFrames } from "./measure.js";

export default function explain() {
  return inChromium(async (page) => {
    await drop(page, repeatedLog(35));
    await reach(page, "ready");
    const [worker] = page.workers();
    // The worker's own milliseconds: from a run's request to its answer, and in handling explanations.
    await worker.evaluate(() => {
      const [receive, post] = [self.onmessage, self.postMessage.bind(self)];
      self.onmessage = (event) => {
        const began = performance.now();
        if (event.data[1].Run) self.began = began;
        receive(event);
        if (event.data[1].Ask?.[1].Explain !== undefined) self.explaining += performance.now() - began;
      };
      self.postMessage = (message, transfer) => {
        if (message[1].Ran) self.running = performance.now() - self.began;
        post(message, transfer);
      };
    });
    const { findings } = await run(page, { policy: "easy" });
    const longest = findings.map(({ message }) => message.match(/^Job (\d+) waited longest/)).find(Boolean)[1];
    const costs = [];
    for (const job of [longest, ...Array.from({ length: 10 }, (_, tenth) => `${tenth * 99_000 + 50_021}`)]) {
      await worker.evaluate(() => (self.explaining = 0));
      await page.getByLabel("Find a job").fill(job);
      await page.keyboard.press("Enter");
      await page.locator(".selection", { hasText: `Job ${job}` }).waitFor();
      await page.locator(".why[aria-busy=false]", { hasText: "It started" }).waitFor();
      costs.push(await worker.evaluate(() => (100 * self.explaining) / self.running));
    }
    report("easy on a million jobs, in the worker", (await worker.evaluate(() => self.running)) / 1000, "s");
    report("an explanation / that run: the median of eleven jobs", median(costs), "%");
    report("an explanation / that run: the dearest", Math.max(...costs), "%", { most: 5 });

    await page.getByRole("button", { name: "Jobs", exact: true }).click();
    await page.locator(".jobs tbody tr").first().waitFor();
    const scroll = () => page.locator(".jobs").evaluate(async (table) => {
      for (let frame = 0; frame < 200; frame += 1) {
        table.scrollTop += 30_011;
        await new Promise(requestAnimationFrame);
      }
    });
    report("scrolling the job table: 95% of frames within", (await watchFrames(page, scroll)).p95, "ms");
  });
}
