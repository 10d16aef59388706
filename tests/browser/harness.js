// Serves the built site and drives it. Shared by the tests, the benchmarks and the screenshot.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import sirv from "sirv";

export const root = path.resolve(import.meta.dirname, "../..");
const built = (profile) => path.join(process.env.CARGO_TARGET_DIR ?? path.join(root, "target"), profile, "schedarium");
/** The optimised command, which the benchmarks time. */
export const cliPath = built("release");

export function onPath(names) {
  const folders = process.env.PATH.split(path.delimiter);
  return names.flatMap((name) => folders.map((folder) => path.join(folder, name))).find(existsSync);
}

// Without a browser on PATH, Playwright uses the one that it downloaded.
export const launchOptions = {
  executablePath: process.env.CHROMIUM || onPath(["chromium", "chromium-browser", "google-chrome"]),
};

/** Serves a site under a sub-path, so that any absolute address in it fails. */
export async function serve(folder = path.join(root, "dist")) {
  const prefix = "/some/where";
  const files = sirv(folder, { dev: true });
  const server = createServer((request, response) => {
    if (!request.url.startsWith(`${prefix}/`)) return response.writeHead(404).end();
    request.url = request.url.slice(prefix.length);
    files(request, response);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}${prefix}/`, close };
}

/** The JSON that the native command prints, as `cargo test` built it. */
export function cli(...args) {
  return JSON.parse(execFileSync(built("debug"), [...args, "--json"], { encoding: "utf8" }));
}

/** A real drop, from outside the browser. */
export async function drop(page, ...files) {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  await page.evaluate(() => {
    window.dropped = new Promise((resolve) => addEventListener("drop", () => resolve(), { once: true }));
  });
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", { type, x: 200, y: 200, data });
  }
  await page.evaluate(() => window.dropped);
}

/** The first screen is there long before the app is. */
export const loaded = (page) => page.evaluate(() => window.schedarium.summary().catch(() => {}));
export const reach = (page, state) => page.waitForSelector(`body[data-state=${state}]`, { state: "attached" });
export const summary = (page) => page.evaluate(() => window.schedarium.summary());
export const run = (page, options) => page.evaluate((options) => window.schedarium.run(options), options);
