// The Advice tab, on the demo.
import { readFileSync } from "node:fs";
import { demo, download, expect, expectUsable, inNewBrowser, sharedLink, tab, test } from "./fixtures.js";
import { drop, reach, summary } from "./harness.js";

async function ask(page, fields) {
  await drop(page, ...demo);
  await reach(page, "ready");
  await tab(page, "Advice");
  for (const [label, text] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(text);
}

const answer = (page) => page.locator(".verdict, .grid, .option").allTextContents();
const search = (page) => page.getByRole("button", { name: "Search", exact: true }).click();
const PATIENT = { timeout: 240_000 };
test.describe.configure({ timeout: 600_000 });

test("an option can be saved and opened, and travels in the link and the report", async ({ page, browser }) => {
  await ask(page, { Goal: "mean wait under 1 min", "Change only": "priority" });
  await search(page);
  await expect(page.locator(".verdict")).toContainText("Option 1 comes closest", PATIENT);
  const [found, sentence] = [await answer(page), await page.locator(".option li").first().textContent()];
  const [saved] = await Promise.all([page.waitForEvent("download"), page.getByLabel("Save slurm.conf of option 1").click()]);
  expect(readFileSync(await saved.path(), "utf8")).toMatch(/^# A made-up.*PriorityWeightJobSize=\d+\n.*PartitionName=gpu/s);

  const other = await inNewBrowser(browser, await sharedLink(page));
  await expect(other.getByText("This link holds settings, not data")).toBeVisible();
  await drop(other, ...demo);
  await expect(other.locator(".option").first()).toBeVisible(PATIENT);
  expect(await answer(other)).toEqual(found);

  await page.getByLabel("Open as a run: option 1").click();
  await expect(page.locator(".run[aria-pressed=true]")).toContainText("proposed slurm.conf", PATIENT);
  await summary(page);
  expect(readFileSync(await download(page, "report.html"), "utf8")).toContain(sentence);
  await tab(page, "Advice");
  expect(await answer(page)).toEqual(found);
  await page.getByLabel("Goal").fill("soon");
  await expect(page.locator(".option")).toHaveCount(0);
});

test("offers give a picture of price against result, in which axe finds no fault", async ({ page }) => {
  await ask(page, { Goal: "95% of GPU jobs wait under 1 h", Budget: "30000" });
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.getByRole("button", { name: "choose a CSV file" }).click()]);
  await chooser.setFiles(demo[0].replace("sacct.psv", "offers.csv"));
  await expect(page.getByLabel("Nodes on offer")).toHaveValue(/h100/);
  await page.getByLabel("Budget").fill("140000");
  await page.getByLabel("Change only").fill("a100, h100");
  await search(page);
  await expect(page.locator(".picture svg")).toBeVisible(PATIENT);
  await expect(page.locator(".option").last()).toContainText("The bottleneck is the GPUs in gpu");
  for (const [colorScheme, width] of [["light", 1440], ["dark", 390]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    await expectUsable(page, `advice at ${width}`);
  }
});

test("a search can be stopped, and keeps its best so far", async ({ page }) => {
  await ask(page, { Goal: "mean wait under 1 min" });
  await search(page);
  await page.getByRole("button", { name: "Stop and keep it" }).click(PATIENT);
  await expect(page.locator(".option").last()).toContainText("was stopped after", PATIENT);
});
