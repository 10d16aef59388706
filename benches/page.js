// The page beside the command line, and with five million jobs beside 28,000.
import { readFileSync } from "node:fs";
import { cliPath, drop, run } from "../tests/browser/harness.js";
import { cost, easyOnAMillion, inChromium, median, repeatedLog, report, scratchFile, watchFrames, workerMemory } from "./measure.js";
import { siteFiles } from "./slurm.js";

/** Seconds until the figures of a run are on show, and until its picture is. */
function timeRun(page, options) {
  return page.evaluate(async (options) => {
    const [began, times] = [performance.now(), []];
    const name = () => document.querySelector(".subject:has([data-kind=Simulated])")?.textContent;
    const before = name();
    new MutationObserver(() => {
      if (name() === before) return;
      times[0] ??= (performance.now() - began) / 1000;
      if (document.body.dataset.state === "ready") times[1] ??= (performance.now() - began) / 1000;
    }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["data-state"] });
    await window.schedarium.run(options);
    return [...times, (performance.now() - began) / 1000];
  }, options);
}

async function dropAndRun(page, log) {
  await drop(page, log);
  return timeRun(page, { policy: "easy" });
}

/** A site's jobs, so many that its ensemble has eight seeds. The first ensemble starts the helpers. */
const ensembleOfEight = () => inChromium(async (page) => {
  const [log, conf] = siteFiles("overloaded");
  await drop(page, scratchFile("eight.psv", () => readFileSync(log, "utf8").split("\n", 12_001).join("\n")), conf);
  await run(page, { seed: 100 });
  const [one, , all] = await timeRun(page, { seed: 200 });
  return all / one;
});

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
  const session = async (page) => [...await dropAndRun(page, log), ...await timeRun(page, { policy: "easy", seed: 1 })];
  while (times.length < 3) times.push(await inChromium(session));
  const [figures, picture, , changed] = times[0].map((_, step) => median(times.map((own) => own[step])));
  // A sweep reads its log once, so each further seed costs one simulation with its audit and figures.
  const [once, thrice] = ["1", "3"].map((seeds) => cost(["env", "RAYON_NUM_THREADS=1", cliPath, "sweep", log, "--vary", "policy=easy", "--seeds", seeds], 7).seconds);
  const native = easyOnAMillion().seconds;
  report(`a million jobs dropped, to a run's figures in ${figures.toFixed(1)} s / command line`, figures / native, "×", { most: 2 });
  report(`the same, to its picture in ${picture.toFixed(1)} s`, picture / native, "×", { most: 2.5 });
  report(`a changed setting, to its figures in ${changed.toFixed(1)} s / a native simulation`, (2 * changed) / (thrice - once), "×", { most: 1.5 });
  report("an ensemble of eight / its first run", await ensembleOfEight(), "×", { most: 5 });

  const [few, many] = [await explored(1), await explored(176)];
  report("pan, zoom and playback with 28,000 jobs: 95% of frames within", few.p95, "ms");
  report("with five million / with 28,000", many.p95 / few.p95, "×", { most: 1.5 });
  report("with five million: the longest task (0 if none passes 50 ms)", many.longestTask, "ms", { most: 50 });
  report("with five million and one run: WebAssembly memory", many.megabytes, "MB", { most: 1000 });
}
