import { TIMELINE, colouredShare, expect, real, sample, test } from "./fixtures.js";
import { cli, drop, reach, run, summary } from "./harness.js";

test("the pool example shows its losses, and more workers shorten it", async ({ page }) => {
  await page.locator("[data-example=pool]").click();
  const before = await summary(page);
  expect(before.digest).toBe(cli("run", "example:pool").digest);
  await expect(page.locator(".plots")).toContainText("worker lost");
  expect(await colouredShare(page, TIMELINE)).toBeGreaterThan(0.3);

  await page.locator(".group summary").click();
  await page.locator('[name="group.worker.count"]').fill("24");
  await page.keyboard.press("Enter");
  await expect(page.locator(".subject")).toContainText("worker.count=24");
  expect((await summary(page)).makespan_s).toBeLessThan(0.7 * before.makespan_s);
  await expect(page.locator(".figure", { hasText: "Wasted core-hours" }).locator(".change")).toBeVisible();
});

test("a log opens on its history, and its inferred GPUs can be corrected", async ({ page }) => {
  await drop(page, sample("pool-transactions.txt"));
  await reach(page, "ready");
  await expect(page.locator(".plots")).toContainText("GPUs inferred");
  await expect(page.locator(".plots")).toContainText("still running");
  expect((await run(page, { set: { "group.1xGPU-2c-1g.gpus": 4 } })).gpus).toBe(4);
});

test("the founding record is diagnosed, and then simulated on generated tasks", async ({ page }) => {
  await drop(page, real("founding/work-queue-record.txt"));
  await expect(page.locator(".findings")).toContainText("One task holds all 4 GPUs");
  await page.getByRole("button", { name: "Simulate it with work-queue" }).click();
  await expect(page.locator(TIMELINE)).toBeVisible();
  await expect(page.locator(".findings")).toContainText("generated ones that fit its means");
  await page.getByRole("button", { name: "the input" }).click();
  await expect(page.locator(".boards")).toContainText("Where the manager's time went");
});

test("the sites example shows pilots waiting and then working", async ({ page }) => {
  await page.locator("[data-example=sites]").click();
  const report = await summary(page);
  expect(report).toEqual(cli("run", "example:sites"));
  await expect(page.locator(".plots")).toContainText("waiting to start");
  await expect(page.locator(".findings")).toContainText("underestimates real waits");
  await expect(page.locator(".figure", { hasText: "Median over seeds" }).locator(".better")).toBeVisible();
});

test("measured waits join the founding profiles", async ({ page }) => {
  await drop(page, real("founding/site-profiles.txt"));
  await reach(page, "ready");
  await drop(page, real("pool/multisite/pilot_waits.csv"));
  await expect(page.locator(".boards")).toContainText("comet: measured waits");
  await run(page, { policy: "least-wait" });
  await expect(page.locator(".findings")).toContainText("drawn from the measured ones");
});
