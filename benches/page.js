// The page beside the command line, and with five million jobs beside 28,000.
import { drop, reach, run } from "../tests/browser/harness.js";
import { easyOnAMillion, inChromium, median, repeatedLog, report, watchFrames, workerMemory } from "./measure.js";

/** The page draws the log's history first, which the command line has no need to. */
async function dropAndRun(page, log) {
  await drop(page, log);
  await reach(page, "ready");
  await run(page, { policy: "easy" });
}

/** Zooms in and out under the pointer, drags, and plays. */
async function explore(page) {
  const { x, y, width, height } = await page.locator(".timeline .plot canvas").first().boundingBox();
  await page.mouse.move(x + width / 2, y + Math.min(height / 2, 40));
  const zoom = async (direction) => {
    await page.keyboard.down("Control");
    for (let step = 0; step < 30; step += 1) await page.mouse.wheel(0, 40 * direction).then(() => page.waitForTimeout(30));
    await page.keyboard.up("Control");
  };
  await zoom(-1);
  await page.keyboard.down("Shift");
  await page.mouse.down();
  for (const side of [0.1, 0.9, 0.5]) await page.mouse.move(x + width * side, y + Math.min(height / 2, 40), { steps: 40 });
  await page.mouse.up();
  await page.keyboard.up("Shift");
  await zoom(1);
  await page.getByRole("button", { name: "Play" }).click();
  await page.waitForTimeout(3000);
}

const explored = (copies) => inChromium(async (page) => {
  await dropAndRun(page, repeatedLog(copies));
  await page.evaluate(() => {
    window.longestTask = 0;
    const note = (tasks) => tasks.getEntries().forEach((task) => (window.longestTask = Math.max(window.longestTask, task.duration)));
    new PerformanceObserver(note).observe({ type: "longtask" });
  });
  const { p95 } = await watchFrames(page, () => explore(page));
  return { p95, longestTask: await page.evaluate(() => window.longestTask), megabytes: await workerMemory(page) };
});

export default async function page() {
  const [log, times] = [repeatedLog(35), []];
  while (times.length < 3) times.push(await inChromium(async (page) => (await watchFrames(page, () => dropAndRun(page, log))).seconds));
  report("a million jobs: dropped, drawn, simulated and drawn again", median(times), "s");
  report("that / command line", median(times) / easyOnAMillion().seconds, "×", { most: 2 });

  const [few, many] = [await explored(1), await explored(176)];
  report("pan, zoom and playback with 28,000 jobs: 95% of frames within", few.p95, "ms");
  report("with five million / with 28,000", many.p95 / few.p95, "×", { most: 1.5 });
  report("with five million: the longest task (0 if none passes 50 ms)", many.longestTask, "ms", { most: 50 });
  report("with five million and one run: WebAssembly memory", many.megabytes, "MB", { most: 1000 });
}
