import { readdirSync } from "node:fs";
import path from "node:path";
import { expect, real, test } from "./fixtures.js";
import { cli, drop, reach, root, run, summary } from "./harness.js";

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

test("a campus day shows its calendar, its shares, and a waiting job's priority", async ({ page }) => {
  const folder = path.join(root, "tests/data/campus-full");
  await drop(page, ...readdirSync(folder).map((name) => path.join(folder, name)));
  const { findings } = await run(page, { policy: "slurm" });
  await expect(page.getByRole("group", { name: "Legend" })).toContainText(/reserved.*maintenance.*node drained/);
  await expect(page.getByText("Fair-share factor")).toBeVisible();
  await expect(page.locator(".board", { hasText: "Use against shares" })).toContainText(/physics\d+% of 30%/);

  const [, job] = findings.find(({ code }) => code === "longest-wait").message.split(" ");
  await page.locator("#search").fill(job);
  await page.keyboard.press("Enter");
  await expect(page.locator(".why")).toContainText(/at priority [\d,]+: fair share [\d,]+/);
});

test("a limit on accrual is inferred as on the command line, shown, and can be turned off", async ({ page }) => {
  const folder = path.join(root, "tests/data/campus-limits");
  await drop(page, ...readdirSync(folder).map((name) => path.join(folder, name)));
  const { digest } = await run(page, { policy: "slurm" });
  expect(digest).toBe(cli("run", folder, "--ensemble", "1").digest);
  await expect(page.locator("body")).toContainText("at most 10 of a user's waiting jobs gain age");

  await page.getByText("More of the policy").click();
  const limit = page.getByLabel("MaxJobsAccruePU");
  await expect(limit).toHaveValue("10");
  await limit.fill("0");
  await page.keyboard.press("Enter");
  await expect(page.locator(".findings")).toContainText("Against the simulated baseline");
  expect((await summary(page)).digest).not.toBe(digest);
});
