// The main path in Firefox, which Playwright can drive only in a build of its own. `make test-firefox` runs it.
import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import puppeteer from "puppeteer-core";
import { cli, onPath, root, run, serve, summary } from "./harness.js";

const downloads = mkdtempSync(path.join(tmpdir(), "schedarium-"));
const server = await serve();
const browser = await puppeteer.launch({
  browser: "firefox",
  executablePath: process.env.FIREFOX || onPath(["firefox", "firefox-esr"]),
  defaultViewport: { width: 1440, height: 900 },
  extraPrefsFirefox: { "browser.download.folderList": 2, "browser.download.dir": downloads, "ui.prefersReducedMotion": 1 },
});
const page = await browser.newPage();
page.setDefaultTimeout(120_000);
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
after(async () => {
  await browser.close();
  server.close();
  rmSync(downloads, { recursive: true });
});

const click = (text) => page.locator(`button::-p-text(${text})`).click();
const shows = (selector, text) => page.waitForSelector(`${selector} ::-p-text(${text})`);

test("every example has the command line's figures and digest", async () => {
  await page.goto(server.url);
  for (const { name } of cli("list", "examples")) {
    await page.locator(`[data-example=${name}]`).click();
    assert.deepEqual(await summary(page), cli("run", `example:${name}`));
    await page.locator(".brand").click();
  }
  assert.deepEqual(faults, []);
});

test("a file is simulated, explained, compared, swept, exported and found again after a reload", { timeout: 300_000 }, async () => {
  const log = path.join(root, "tests/samples/swf.txt");
  await page.goto(server.url);
  await (await page.$("input[type=file]")).uploadFile(log);
  assert.deepEqual(await summary(page), cli("inspect", log));
  const report = await run(page, { policy: "conservative" });
  assert.deepEqual(report, cli("run", log, "--policy", "conservative"));

  await page.type("#search", "2\n");
  await shows(".why", "It started");
  await click("Compare");
  await shows(".stack", "conservative");
  await click("Sweep");
  await click("Run the sweep");
  await shows("#app", "4 of 4 runs");

  await click("Export");
  await click("timeline.png");
  const picture = path.join(downloads, "swf-conservative-timeline.png");
  while (!existsSync(picture) || readFileSync(picture).length === 0) await sleep(100);
  assert.equal(readFileSync(picture).subarray(1, 4).toString(), "PNG");

  await page.reload();
  assert.deepEqual(await summary(page), report);
  assert.deepEqual(faults, []);
});
