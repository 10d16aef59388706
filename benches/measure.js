// Timing for the benchmarks. Every figure stands beside a baseline measured in the same run.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { chromium } from "@playwright/test";
import { launchOptions, root, serve } from "../tests/browser/harness.js";

export function data(name) {
  if (!process.env.SCHEDARIUM_DATA) throw new Error("the benchmarks read real traces: set SCHEDARIUM_DATA");
  return path.resolve(process.env.SCHEDARIUM_DATA, name);
}

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** A command's output, and its median CPU time in seconds, user and system together. */
export function cpuTime(command, repeats) {
  const runs = Array.from({ length: repeats }, () => {
    const timed = spawnSync("bash", ["-c", 'TIMEFORMAT="%3U %3S"; time "$@"', "-", ...command], { encoding: "utf8" });
    if (timed.status !== 0) throw new Error(timed.stderr);
    const [user, system] = timed.stderr.trim().split("\n").at(-1).split(" ").map(Number);
    return { output: timed.stdout, seconds: user + system };
  });
  return { output: runs[0].output, seconds: median(runs.map((run) => run.seconds)) };
}

/** A command's peak resident memory in MB. */
export function peakMemory(command) {
  const script = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], capture_output=True, check=True); print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)";
  return Number(execFileSync("python3", ["-c", script, ...command])) / 1024;
}

/** A file under `target/`, made once by `make`. */
export function scratchFile(name, make) {
  const file = path.join(root, "target/bench", name);
  mkdirSync(path.dirname(file), { recursive: true });
  if (!existsSync(file)) writeFileSync(file, make());
  return file;
}

/** The Python of a virtual environment under `target/` that has this package from PyPI. */
export function pythonWith(requirement, python = "python3") {
  const folder = path.join(root, "target/bench", requirement);
  scratchFile(`${requirement}.installed`, () => {
    execFileSync(python, ["-m", "venv", folder]);
    return execFileSync(path.join(folder, "bin/pip"), ["install", requirement]);
  });
  return path.join(folder, "bin/python");
}

/** The KTH log, laid end to end so many times. */
export function repeatedLog(copies) {
  return scratchFile(`kth-x${copies}.swf`, () => {
    const lines = gunzipSync(readFileSync(data("batch/swf/KTH-SP2-1996.swf.gz"))).toString().trim().split("\n");
    const jobs = lines.filter((line) => !line.startsWith(";")).map((line) => line.trim().split(/\s+/));
    const period = Number(jobs.at(-1)[1]) + 1;
    const copy = (_, n) => jobs.map(([, submit, ...rest], row) => [n * jobs.length + row + 1, Number(submit) + n * period, ...rest].join(" ")).join("\n");
    return [...lines.filter((line) => line.startsWith(";")), ...Array.from({ length: copies }, copy), ""].join("\n");
  });
}

/** Gives `use` a page on the first screen. */
export async function inChromium(use) {
  const [server, browser] = await Promise.all([serve(), chromium.launch(launchOptions)]);
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    page.setDefaultTimeout(600_000);
    await page.goto(server.url);
    await page.waitForSelector(".example");
    return await use(page);
  } finally {
    await browser.close();
    server.close();
  }
}

/** Wall seconds for `work`, and the milliseconds between the frames that the page drew meanwhile. */
export async function watchFrames(page, work) {
  await page.evaluate(() => {
    const gaps = (window.frameGaps = []);
    const frame = (last) => requestAnimationFrame((now) => window.frameGaps === gaps && (gaps.push(now - (last ?? now)), frame(now)));
    frame();
  });
  const began = performance.now();
  await work();
  const seconds = (performance.now() - began) / 1000;
  const gaps = (await page.evaluate(() => window.frameGaps)).toSorted((a, b) => a - b);
  return { seconds, p95: gaps[Math.floor(gaps.length * 0.95)], longest: gaps.at(-1) };
}

export function report(what, value, unit) {
  console.log(`  ${what.padEnd(64)} ${Number(value.toPrecision(3))} ${unit}`);
}

/** The worker's WebAssembly memory in MB. It never shrinks, so this is its peak. */
export function workerMemory(page) {
  // eslint-disable-next-line no-undef -- a global of the worker's loader
  return page.workers()[0].evaluate(async () => (await wasm_bindgen()).memory.buffer.byteLength / 2 ** 20);
}
