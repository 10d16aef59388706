// Takes the README's picture from the built site.
import path from "node:path";
import { chromium } from "@playwright/test";
import { launchOptions, root, run, serve, summary } from "../tests/browser/harness.js";

const [server, browser] = await Promise.all([serve(), chromium.launch(launchOptions)]);
const page = await browser.newPage({ viewport: { width: 1600, height: 1060 }, reducedMotion: "reduce" });
await page.goto(server.url);
await page.locator("[data-question=usage-demo]").click();
await summary(page);
await run(page, {});
await run(page, { set: { "group.gpu.count": 4 } });
await page.getByRole("button", { name: "Overview" }).click();
await page.getByLabel("Colour by").selectOption("user");
await page.getByRole("button", { name: "user1" }).waitFor();
await page.waitForTimeout(500);
await page.screenshot({ path: path.join(root, "docs/screenshot.png") });
await browser.close();
server.close();
