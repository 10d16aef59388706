import { readFileSync } from "node:fs";
import { CHART, MAP, TIMELINE, colouredShare, expect, pixels, sample, test } from "./fixtures.js";
import { cli, drop, reach, summary } from "./harness.js";

for (const { name } of cli("list", "examples")) {
  test(`example ${name} plays, with the digest of the native run`, async ({ page }) => {
    await page.locator(`[data-example=${name}]`).click();
    await reach(page, "ready");
    expect(await summary(page)).toEqual(cli("run", `example:${name}`));
    await expect(page.getByRole("button", { name: "Pause" })).toBeVisible();
    expect(await colouredShare(page, TIMELINE)).toBeGreaterThan(0.1);
    expect(await colouredShare(page, CHART)).toBeGreaterThan(0.01);
  });
}

test("play, pause, step and scrub move the charts and the map together", async ({ page }) => {
  await drop(page, sample("swf.txt"));
  await reach(page, "ready");
  const [playhead, running] = [page.locator("#playhead"), page.locator(".key", { hasText: "Running" })];
  await page.getByRole("slider", { name: "Playhead" }).fill("0");
  await expect(playhead).toHaveText("0 s");
  await expect(running).toHaveText("Running 1");
  const first = await pixels(page, MAP);
  for (const time of ["10 s", "20 s"]) {
    await page.getByRole("button", { name: "Step forward" }).click();
    await expect(playhead).toHaveText(time);
  }
  await expect(running).toHaveText("Running 2");
  expect(await pixels(page, MAP)).not.toBe(first);

  await page.getByLabel("Speed").selectOption("8");
  await page.getByRole("button", { name: "Play" }).click();
  await expect(playhead).not.toHaveText("20 s");
  await expect(page.getByRole("button", { name: "Play" })).toBeVisible();
  await expect(playhead).toHaveText("5 min 50 s");
});

test("hover, click, search, zoom and range all answer", async ({ page }) => {
  await drop(page, sample("swf.txt"));
  await reach(page, "ready");
  const box = await page.locator(TIMELINE).boundingBox();
  await page.mouse.move(box.x + box.width * 0.1, box.y + 10);
  await expect(page.getByRole("tooltip")).toContainText("Job 1");
  await page.mouse.down();
  await page.mouse.up();
  await expect(page.locator(".selection")).toContainText("1 min 40 s, completed");

  const ticks = () => page.locator(".tick").allTextContents();
  const whole = await ticks();
  await page.keyboard.press("w");
  await page.keyboard.press("w");
  await expect.poll(ticks).not.toEqual(whole);
  await page.keyboard.press("0");
  await expect.poll(ticks).toEqual(whole);

  await page.mouse.down();
  await page.mouse.move(box.x + box.width * 0.5, box.y + 10, { steps: 4 });
  await page.mouse.up();
  await expect(page.locator(".selection")).toContainText("Range of 2 min 2");
  await page.keyboard.press("Escape");
  await expect(page.locator(".selection")).toHaveCount(0);

  await page.keyboard.press("Control+f");
  await page.keyboard.type("4\n");
  await expect(page.locator(".selection h2")).toHaveText("Job 4");
});

test("a chart has a table, and the jobs export", async ({ page }) => {
  await drop(page, sample("swf.txt"));
  await reach(page, "ready");
  await page.getByRole("button", { name: "Show as a table" }).first().click();
  await expect(page.getByRole("dialog").getByRole("row").nth(3)).toContainText("100%");
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Export" }).click();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: "jobs.csv" }).click()]);
  expect(readFileSync(await download.path(), "utf8")).toContain("\n2,10,100,150,");
});

test("the canvases follow the system's theme", async ({ page }) => {
  await drop(page, sample("swf.txt"));
  await reach(page, "ready");
  const light = await pixels(page, TIMELINE);
  await page.emulateMedia({ colorScheme: "dark" });
  await expect.poll(() => pixels(page, TIMELINE)).not.toBe(light);
});
