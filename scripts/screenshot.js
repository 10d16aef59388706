// Takes the README's picture from the built site.
import path from "node:path";
import { chromium } from "@playwright/test";
import { launchOptions, reach, root, serve } from "../tests/browser/harness.js";

const [server, browser] = await Promise.all([serve(), chromium.launch(launchOptions)]);
const page = await browser.newPage({ viewport: { width: 1440, height: 940 }, reducedMotion: "reduce" });
await page.goto(server.url);
await page.locator("[data-example=gpus]").click();
await reach(page, "ready");
await page.screenshot({ path: path.join(root, "docs/screenshot.png") });
await browser.close();
server.close();
