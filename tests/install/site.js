// Opens a log in the site at an address, and compares its run with the command's.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { chromium } from "@playwright/test";
import { launchOptions, reach, run } from "../browser/harness.js";

const [url, log, expected] = process.argv.slice(2);
const browser = await chromium.launch(launchOptions);
try {
  const page = await browser.newPage();
  await page.goto(url);
  await page.setInputFiles("input[type=file]", log);
  await reach(page, "ready");
  const { digest } = await run(page, { policy: "easy" });
  assert.equal(digest, JSON.parse(readFileSync(expected)).digest);
} finally {
  await browser.close();
}
