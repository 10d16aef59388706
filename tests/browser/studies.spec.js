// Sweeps, sizes and noise: in links, and never under another question than their own.
import { expect, inNewBrowser, openExample, sharedLink, tab, test } from "./fixtures.js";
import { reach, run, summary } from "./harness.js";

async function press(page, name) {
  await page.getByRole("button", { name }).click();
  await summary(page);
}

async function studies(page) {
  const texts = [];
  for (const name of ["Compare", "Sweep", "Size"]) {
    await tab(page, name);
    await summary(page);
    await expect(page.locator(".grid")).toHaveCount(name === "Compare" ? 5 : 1);
    texts.push(await page.locator(".grid, .verdict, .toolbar").allTextContents());
    texts.push(await page.locator(".stage :is(input, select)").evaluateAll((boxes) => boxes.map((box) => box.value)));
  }
  return texts;
}

test("a sweep, a size and the noise travel in the link, and survive a reload", async ({ page, browser }) => {
  await openExample(page, "backfill");
  await tab(page, "Compare");
  await press(page, "Check for noise");
  await tab(page, "Sweep");
  await page.getByLabel("Vary", { exact: true }).selectOption("load");
  await page.getByLabel("Vary: values").fill("0.7,0.9");
  await press(page, "Run the sweep");
  await page.getByLabel("Figure").selectOption("makespan_s");
  await tab(page, "Size");
  await page.getByLabel("Goal").fill("95% wait under 7,200 s");
  await page.getByLabel("Price of one").fill("40");
  await press(page, "Find the size");
  // The studies stay those of the run that they were made from.
  await page.getByRole("button", { name: "fcfs", exact: true }).click();
  const before = await studies(page);
  expect(before.join()).toMatch(/8 repeats.*2 of 2 runs. Based on easy.*The least that meets/s);

  const other = await inNewBrowser(browser, await sharedLink(page));
  await page.reload();
  for (const opened of [other, page]) {
    await reach(opened, "ready");
    expect(await studies(opened)).toEqual(before);
  }
});

test("after a cancelled sweep, the old plot opens its own runs", async ({ page, context }) => {
  await openExample(page, "backfill");
  await tab(page, "Sweep");
  await press(page, "Run the sweep");
  // The second sweep's workers never start.
  await context.route("**/worker_bg.wasm", () => {});
  await page.getByLabel("Vary", { exact: true }).selectOption("load");
  await page.getByRole("button", { name: "Run the sweep" }).click();
  await page.getByRole("button", { name: "Cancel" }).click();
  await page.getByRole("button", { name: "Show as a table" }).click();
  await page.getByRole("button", { name: "Open", exact: true }).last().click();
  await expect(page.locator(".run[aria-pressed=true]")).toHaveText("conservative");
});

test("a verdict stands only under its own goal", async ({ page }) => {
  await openExample(page, "backfill");
  await tab(page, "Size");
  await press(page, "Find the size");
  await expect(page.locator(".verdict")).toContainText("p95 wait under 1 h");
  await page.getByLabel("Goal").fill("soon");
  await expect(page.locator(".verdict")).toBeHidden();
  await press(page, "Find the size");
  await expect(page.getByRole("alert")).toContainText("is not a goal");
  await expect(page.locator(".verdict, .grid").locator("visible=true")).toHaveCount(0);
});

for (const [example, set] of [["packing", { size: 8 }], ["fork-join", {}]]) {
  test(`the goal that is offered for ${example} gets an answer`, async ({ page }) => {
    await openExample(page, example);
    await run(page, { set });
    await tab(page, "Size");
    await press(page, "Find the size");
    await expect(page.locator(".verdict")).toContainText("The least that meets");
  });
}
