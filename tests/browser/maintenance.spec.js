import { readFileSync } from "node:fs";
import { demo, download, expect, expectUsable, sharedLink, tab, test } from "./fixtures.js";
import { cli, drop, reach, run } from "./harness.js";

// Each window of a week is simulated, in the page twice and by the command once.
test.describe.configure({ timeout: 600_000 });

test("the cheapest window is the command's, and is kept in the link and the report", async ({ page }) => {
  await drop(page, ...demo);
  await reach(page, "ready");
  await tab(page, "Maintenance");
  await page.getByLabel("Nodes to take out").fill("gpu[1-2]");
  await page.keyboard.press("Enter");
  const { findings } = cli("maintenance", ...demo, "--nodes", "gpu[1-2]");
  const verdict = `${findings[0].message} ${findings[1].message}`;
  await expect(page.locator(".verdict")).toHaveText(verdict, { timeout: 240_000 });
  await expectUsable(page, "maintenance");
  const link = await sharedLink(page);
  expect(readFileSync(await download(page, "report.html"), "utf8")).toContain(findings[0].message);

  await page.goto("about:blank");
  await page.goto(link);
  await drop(page, ...demo);
  await expect(page.locator(".verdict")).toHaveText(verdict, { timeout: 240_000 });
  await page.getByRole("button", { name: "Open the cheapest as a run" }).click();
  await expect(page.getByText("Maintenance takes out 2 nodes for 8 h")).toBeVisible();
});

test("maintenance and growth give the command's schedule", async ({ page }) => {
  await drop(page, ...demo);
  await reach(page, "ready");
  const set = { maintenance_start: "2026-03-04T06:00", growth_pct: "30" };
  const options = Object.entries(set).flatMap((setting) => ["--set", setting.join("=")]);
  expect((await run(page, { set })).digest).toBe(cli("run", ...demo, ...options, "--ensemble", "1").digest);
});
