import { expect, expectUsable, inNewBrowser, openExample, sharedLink, test } from "./fixtures.js";
import { cli, run, summary } from "./harness.js";

test("a formula is typed, corrected, given a constant and shared", async ({ page, browser }) => {
  await openExample(page, "backfill");
  await run(page, { policy: "custom" });
  const order = page.locator("textarea[name=order]");
  await order.fill("limit_s - * 2");
  await expect(page.locator(".mistake mark")).toHaveText("*");
  await order.fill("limit_s - k * wait_s");
  await page.getByRole("button", { name: "Make k a constant" }).click();
  const { digest } = cli("run", "example:backfill", "--policy", "custom", "--set", "order=limit_s - k * wait_s", "--set", "const.k=1");
  await expect.poll(async () => (await summary(page))?.digest).toBe(digest);
  await expectUsable(page, "a formula");
  const other = await inNewBrowser(browser, await sharedLink(page));
  await expect(other.locator("textarea[name=order]")).toHaveValue("limit_s - k * wait_s");
  expect((await summary(other)).digest).toBe(digest);
});

test("the known orders give the command's digests", async ({ page }) => {
  await openExample(page, "backfill");
  for (const order of ["SJF", "WFP3", "UNICEF", "F1"]) {
    const { digest } = await run(page, { policy: "custom", set: { order } });
    expect(digest, order).toBe(cli("run", "example:backfill", "--policy", "custom", "--set", `order=${order}`).digest);
  }
});
