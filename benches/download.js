// What a first visit downloads, gzipped as a static host sends it.
import { readFileSync, readdirSync } from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { drop, root, run } from "../tests/browser/harness.js";
import { inChromium, repeatedLog, report } from "./measure.js";

const site = path.join(root, "dist");
const files = () => readdirSync(site, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
const kilobytes = (isCounted) => files()
  .filter(({ name }) => isCounted(name))
  .reduce((sum, { parentPath, name }) => sum + gzipSync(readFileSync(path.join(parentPath, name))).length / 1000, 0);

/** What the page and its workers have asked for by the time that a run is drawn. The offline copy comes after that. */
const toFirstRun = (inputs, policy) => inChromium(async (page) => {
  const asked = new Set(["index.html"]);
  page.context().on("request", (request) => request.serviceWorker() || asked.add(request.url().split("/").at(-1)));
  await page.reload();
  await drop(page, ...inputs);
  await run(page, { policy });
  return kilobytes((name) => asked.has(name));
});

export default async function download() {
  const demo = ["sacct.psv", "slurm.conf"].map((name) => path.join(root, "docs/demo", name));
  report("before the first screen: its page, script, styles and icons", kilobytes((name) => /(\.html|(boot|recent)\.js|\.css|\.svg)$/.test(name)), "kB", { most: 600 });
  report("to the first run of a batch log", await toFirstRun([repeatedLog(1)], "easy"), "kB", { most: 1800 });
  report("to the first run of a Slurm log", await toFirstRun(demo, "slurm"), "kB", { most: 1800 });
  report("the app", kilobytes((name) => name.startsWith("app")), "kB");
  report("the worker, before any of its parts", kilobytes((name) => /^worker(_bg|_loader)?\./.test(name)), "kB");
  report("the offline copy, which has everything", kilobytes(() => true), "kB");
}
