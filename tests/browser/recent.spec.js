import { copyFileSync, rmSync } from "node:fs";
import { chromium } from "@playwright/test";
import { expect, expectUsable, sample, test } from "./fixtures.js";
import { drop, launchOptions, loaded, reach, run, summary } from "./harness.js";

const databases = (page) => page.evaluate(async () => (await indexedDB.databases()).length);

test("nothing is stored unless the user asks", async ({ page }) => {
  await drop(page, sample("swf.txt"));
  await run(page, { policy: "easy" });
  await page.locator(".brand").click();
  await expect(page.locator("#recent")).toBeHidden();
  expect(await databases(page)).toBe(0);
});

test("kept work opens after a restart without its file, until it is wiped", async ({ site }, info) => {
  const log = info.outputPath("log.swf");
  copyFileSync(sample("swf.txt"), log);
  async function inBrowser(use) {
    const context = await chromium.launchPersistentContext(info.outputPath("profile"), launchOptions);
    const page = await context.newPage();
    await page.goto(site);
    await loaded(page);
    return use(page).finally(() => context.close());
  }

  const report = await inBrowser(async (page) => {
    await drop(page, log);
    await reach(page, "ready");
    await page.getByRole("button", { name: "Keep on this device" }).click();
    await expect(page.getByRole("button", { name: "Kept on this device" })).toBeVisible();
    const later = await run(page, { policy: "conservative" });
    // The first screen lists what has been stored.
    await page.waitForTimeout(1000);
    await page.locator(".brand").click();
    await expect(page.locator("#recent")).toContainText("log.swf");
    return later;
  });
  rmSync(log);
  await inBrowser(async (page) => {
    await expectUsable(page, "kept work");
    await page.getByRole("button", { name: "log.swf", exact: true }).click();
    await reach(page, "ready");
    expect(await summary(page)).toEqual(report);
    await page.locator(".brand").click();
    await page.getByRole("button", { name: "Wipe all" }).click();
    await expect(page.locator("#recent")).toBeHidden();
    expect(await databases(page)).toBe(0);
  });
});
