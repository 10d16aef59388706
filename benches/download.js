// What a first visit downloads, gzipped as a static host sends it.
import { readFileSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { root } from "../tests/browser/harness.js";
import { report } from "./measure.js";

export default async function download() {
  const site = path.join(root, "dist");
  const files = readdirSync(site, { recursive: true }).filter((file) => statSync(path.join(site, file)).isFile());
  const kilobytes = (pattern) => files.filter((file) => pattern.test(file)).reduce((sum, file) => sum + gzipSync(readFileSync(path.join(site, file))).length / 1000, 0);
  report("before the first screen: its page, script, styles and icons", kilobytes(/(\.html|(boot|recent)\.js|\.css|\.svg)$/), "kB", { most: 600 });
  report("the app", kilobytes(/app[^/]*$/), "kB");
  report("the worker", kilobytes(/worker[^/]*$/), "kB");
  report("in all", kilobytes(/./), "kB", { most: 1800 });
}
