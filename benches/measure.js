// Timing for the benchmarks. Every figure stands beside a baseline measured in the same run.
import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { chromium } from "@playwright/test";
import { cliPath, launchOptions, loaded, root, serve } from "../tests/browser/harness.js";

export function data(name) {
  if (!process.env.SCHEDARIUM_DATA) throw new Error("the benchmarks read real traces: set SCHEDARIUM_DATA");
  return path.resolve(process.env.SCHEDARIUM_DATA, name);
}

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** A command's output, with the medians of its CPU seconds (user and system) and its peak MB. */
export function cost(command, repeats) {
  const meter = path.join(import.meta.dirname, "cost.py");
  const runs = JSON.parse(execFileSync("python3", [meter, repeats, ...command], { maxBuffer: 2 ** 28, encoding: "utf8" }));
  return { output: runs[0].output, seconds: median(runs.map((run) => run.seconds)), megabytes: median(runs.map((run) => run.megabytes)) };
}

/** The same for the command line's `run`, with its figures. */
export function runCost(args, repeats) {
  const measured = cost([cliPath, "run", ...args, "--json"], repeats);
  return { ...measured, figures: JSON.parse(measured.output) };
}

export const settings = (values) => Object.entries(values).flatMap(([key, value]) => ["--set", `${key}=${value}`]);

// The two baselines are measured anew beside each figure, since a shared machine's speed drifts.
export const gawkSeconds = (repeats = 7) => cost(["gawk", "{s+=$4}", repeatedLog(35)], repeats).seconds;
export const easyOnAMillion = (repeats = 7) => runCost([repeatedLog(35), "--policy", "easy"], repeats);

/** The Park–Miller generator: the same inputs on every machine. */
export function seededRandom() {
  let state = 1;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

/** A file under `target/`, made once from the text, or the list of texts, that `make` gives. */
export function scratchFile(name, make) {
  const file = path.join(root, "target/bench", name);
  mkdirSync(path.dirname(file), { recursive: true });
  if (!existsSync(file)) {
    const contents = make();
    writeFileSync(file, "");
    [contents].flat().forEach((part) => appendFileSync(file, part));
  }
  return file;
}

/** The Python of an environment under `target/` that has this package from PyPI. An older `version` comes from conda-forge. */
export function pythonWith(requirement, version) {
  const folder = path.join(root, "target/bench", requirement);
  scratchFile(`${requirement}.installed`, () => {
    if (version) execFileSync("micromamba", ["create", "-qy", "-p", folder, "-c", "conda-forge", `python=${version}`, "pip"]);
    else execFileSync("python3", ["-m", "venv", folder]);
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
    return [...lines.filter((line) => line.startsWith(";")), ...Array.from({ length: copies }, copy)].map((part) => `${part}\n`);
  });
}

/** Gives `use` a page on the first screen. */
export async function inChromium(use) {
  const [server, browser] = await Promise.all([serve(), chromium.launch(launchOptions)]);
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    page.setDefaultTimeout(600_000);
    await page.goto(server.url);
    await loaded(page);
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

/** `target` is `{ most }` or `{ least }`. A miss is shown, and fails nothing: timings are noisy. */
export function report(what, value, unit, target) {
  const bound = target && (target.most === undefined ? `at least ${target.least}` : `at most ${target.most}`);
  const verdict = target ? `${value > target.most || value < target.least ? "MISSES" : "meets"} ${bound}` : "";
  console.log(`  ${what.padEnd(68)} ${`${Number(value.toPrecision(3))} ${unit}`.padEnd(16)} ${verdict}`.trimEnd());
}

/** The worker's WebAssembly memory in MB. It never shrinks, so this is its peak. */
export function workerMemory(page) {
  // eslint-disable-next-line no-undef -- a global of the worker's loader
  return page.workers()[0].evaluate(async () => (await wasm_bindgen()).memory.buffer.byteLength / 1e6);
}
