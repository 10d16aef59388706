import path from "node:path";
import { TIMELINE, expect, expectUsable, inNewBrowser, openExample, sharedLink, tab, test } from "./fixtures.js";
import { cli, drop, reach, root, run, summary } from "./harness.js";

test("a snapshot opens at its own moment, and a pending pod says why", async ({ page }) => {
  const file = path.join(root, "docs/demo/cluster.yaml");
  await drop(page, file);
  await reach(page, "ready");
  await expect(page.locator(".stage")).toContainText("GPU allocated now");
  await expect(page.locator(".transport")).toContainText("2026-03-02 10:00:00");
  await expect(page.locator(TIMELINE).first()).toBeVisible();
  await tab(page, "Jobs");
  await page.getByRole("button", { name: "lab/train" }).click();
  await expect(page.locator(".why")).toContainText("0/3 nodes are available: 2 Insufficient nvidia.com/gpu");
  await expect(page.locator(".why")).toContainText("after moving 1 pod");
  await expectUsable(page, "a pending pod");
  const added = await run(page, { set: { "group.8xh100.count": 1 } });
  expect([added.pending_pods, added.digest]).toEqual([0, cli("run", file, "--set", "group.8xh100.count=1").digest]);
});

test("quotas are charted, and an edited one travels in the link", async ({ page, browser }) => {
  await openExample(page, "kueue");
  await expect(page.locator(".stage")).toContainText("GPUs of research");
  await expect(page.locator(".stage")).toContainText("Who borrowed from whom");
  const before = (await summary(page)).digest;
  await page.getByRole("button", { name: "Edit queues.yaml" }).click();
  const editor = page.getByLabel("The file's text");
  await expect(editor).toHaveValue(/ClusterQueue/);
  await editor.fill((await editor.inputValue()).replace("nominalQuota: 24", "nominalQuota: 12"));
  await page.getByRole("button", { name: "Try it" }).click();
  await expect(page.locator(".proposal")).toContainText("nominalQuota: 12");
  const { digest } = await summary(page);
  expect(digest).not.toBe(before);
  const other = await inNewBrowser(browser, await sharedLink(page));
  await expect(other.locator(".proposal")).toContainText("nominalQuota: 12");
  expect((await summary(other)).digest).toBe(digest);
});
