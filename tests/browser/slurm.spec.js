import { expect, real, test } from "./fixtures.js";
import { cli, drop, reach, summary } from "./harness.js";

test("a dump and its configuration are dropped, and one more GPU node shortens GPU waits", async ({ page }) => {
  const files = ["sacct.psv", "slurm.conf"].map((name) => real(`slurm/w1-baseline/${name}`));
  await drop(page, ...files);
  await reach(page, "ready");
  await page.getByLabel("Policy").selectOption("slurm");
  await expect.poll(async () => (await summary(page)).policy).toBe("slurm");
  const baseline = await summary(page);
  expect(baseline).toEqual(cli("run", ...files));

  await page.locator(".group summary", { hasText: "× gpu" }).click();
  const count = page.locator('[name="group.gpu.count"]');
  await count.fill(String(Number(await count.inputValue()) + 1));
  await page.keyboard.press("Enter");
  await expect(page.locator(".findings")).toContainText("Against the simulated baseline");
  const grown = await summary(page);
  expect(grown.nodes).toBe(baseline.nodes + 1);
  expect(grown.gpu_jobs.mean_wait_s).toBeLessThan(baseline.gpu_jobs.mean_wait_s);
  await expect(page.locator(".figure", { hasText: "Mean wait" }).locator(".better")).toBeVisible();
});
