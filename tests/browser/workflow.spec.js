import { TIMELINE, colouredShare, expect, pixels, real, test } from "./fixtures.js";
import { cli, drop, reach, run, summary } from "./harness.js";

test("the founding schedule is checked, beaten, and seen beside the better plan", async ({ page }) => {
  const files = [real("founding/vm-schedule.txt"), real("workflow/wfgpu/SchedGPU_test_fixed.dag")];
  await drop(page, ...files);
  await reach(page, "ready");
  await expect(page.locator(".findings")).toContainText("all 155 durations recompute");
  const recorded = await pixels(page, TIMELINE);

  await page.getByLabel("Policy").selectOption("grasp");
  await expect(page.locator(".findings")).toContainText(/the makespan is 3\d\.\d% lower/, { timeout: 60_000 });
  expect((await summary(page)).digest).toBe(cli("run", ...files, "--policy", "grasp").digest);
  expect(await colouredShare(page, TIMELINE)).toBeGreaterThan(0.7);
  expect(await pixels(page, TIMELINE)).not.toBe(recorded);

  await page.locator(".picture [data-item]", { hasText: /^recorded/ }).click();
  expect(await summary(page)).toMatchObject({ makespan_s: 21_056, cost: 3_060_675 });
  await expect(page.locator(".picture [data-item]", { hasText: /^grasp/ })).toBeVisible();
});

test("a point of the front opens the plan that the command line gives for it", async ({ page }) => {
  await page.locator("[data-example=pipelines]").click();
  const best = await summary(page);
  await page.locator(".picture [data-item]", { hasText: /^front/ }).last().click();
  await expect(page.locator(".subject")).toContainText("point=");
  const cheapest = await summary(page);
  expect(cheapest.cost).toBeLessThan(best.cost);
  expect(cheapest.digest).toBe(cli("run", "example:pipelines", "--set", "point=24").digest);
});

test("a stopped search keeps its best plan, and its link reproduces it", async ({ page }) => {
  await page.locator("[data-example=fork-join]").click();
  await reach(page, "ready");
  const searching = run(page, { policy: "grasp", set: { iterations: 100_000 } });
  await expect(page.locator(".progress")).toContainText("Best so far");
  await page.getByRole("button", { name: "Stop and keep it" }).click();
  const { digest } = await searching;
  await expect(page.locator(".subject")).toContainText(/iterations=\d{1,3}\D/);
  expect(cli("run", page.url()).digest).toBe(digest);
});

test("the graph follows the playhead, and a task chosen in it gets its arrows", async ({ page }) => {
  await page.emulateMedia({ reducedMotion: "reduce" });
  await page.locator("[data-example=fork-join]").click();
  await reach(page, "ready");
  const [graph, plain] = [await page.locator(".graph svg").innerHTML(), await pixels(page, TIMELINE)];
  await page.locator(".graph [data-item]", { hasText: "split-1" }).click();
  await expect(page.locator(".selection")).toContainText("any delay here delays the end");
  await expect.poll(() => pixels(page, TIMELINE)).not.toBe(plain);
  await page.keyboard.press("Escape");
  await page.locator(".scrubber input").press("End");
  await expect.poll(() => page.locator(".graph svg").innerHTML()).not.toBe(graph);

  await page.getByRole("button", { name: "Add a VM" }).click();
  await expect(page.locator(".groups")).toContainText("vm6");
  expect((await summary(page)).nodes).toBe(7);
});
