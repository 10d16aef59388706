import { readFileSync } from "node:fs";
import { expect, expectUsable, inNewBrowser, openExample, sample, sharedLink, tab, test } from "./fixtures.js";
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

test("a constant is swept, and boxes on a logarithmic axis travel in the link", async ({ page, browser }) => {
  await openExample(page, "backfill");
  await run(page, { policy: "custom", set: { order: "submit_s + k * limit_s", "const.k": 4 } });
  await tab(page, "Sweep");
  await page.getByLabel("Vary", { exact: true }).selectOption("const.k");
  await expect(page.getByLabel("Vary: values")).toHaveValue("1,2,4,8,16");
  await page.getByRole("button", { name: "Run the sweep" }).click();
  await expect(page.locator(".stage")).toContainText("5 of 5 runs");
  for (const label of ["Logarithmic", "Boxes"]) {
    const before = await page.locator(".picture").first().innerHTML();
    await page.getByLabel(label, { exact: true }).check();
    await expect.poll(() => page.locator(".picture").first().innerHTML(), { message: label }).not.toBe(before);
  }
  const other = await inNewBrowser(browser, await sharedLink(page));
  for (const label of ["Logarithmic", "Boxes"]) await expect(other.getByLabel(label, { exact: true })).toBeChecked();
});

test("the distribution of a column is drawn for every run, and travels in the link", async ({ page, browser }) => {
  await openExample(page, "backfill");
  await tab(page, "Compare");
  await page.getByLabel("Distribution").selectOption("run_s");
  await page.getByLabel("Logarithmic").check();
  const other = await inNewBrowser(browser, await sharedLink(page));
  await expect(other.getByLabel("Logarithmic")).toBeChecked();
  await expect(other.locator(".sketch", { hasText: "Distribution of run_s" }).locator(".key")).toHaveText(["fcfs", "easy"]);
  await expectUsable(page, "a distribution");
});

test("a sweep takes a further trace, and its link asks for that file", async ({ page, browser }) => {
  const addTrace = async (page) => {
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.getByRole("button", { name: "Add traces" }).click()]);
    await chooser.setFiles(sample("swf.txt"));
    await page.getByRole("button", { name: "Run the sweep" }).click();
    await expect(page.locator(".stage")).toContainText("8 of 8 runs");
  };
  await openExample(page, "backfill");
  await tab(page, "Sweep");
  await addTrace(page);
  const [saved] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: "Save as JSON" }).click()]);
  const digests = ({ runs }) => runs.toSorted((a, b) => a.index - b.index).map((run) => run.digest);
  const native = cli("sweep", "example:backfill", sample("swf.txt"), "--vary", "policy=fcfs,easy,sjbf,conservative");
  expect(digests(JSON.parse(readFileSync(await saved.path(), "utf8")))).toEqual(digests(native));

  const other = await inNewBrowser(browser, await sharedLink(page));
  await expect(other.getByRole("alert")).toContainText("The sweep needs swf.txt too");
  await addTrace(other);
});
