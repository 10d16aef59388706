import { readFileSync } from "node:fs";
import path from "node:path";
import { TIMELINE, colouredShare, download, expect, inNewBrowser, sharedLink, tab, test } from "./fixtures.js";
import { cli, drop, reach, root } from "./harness.js";

const demo = (name) => path.join(root, "docs/demo", name);
const button = (page, name) => page.getByRole("button", { name, exact: true });
const rows = (page) => page.locator(".usage .grid").first().locator("tbody tr");

test("a row of the Usage tab filters the jobs, the timeline, the export and the link", async ({ page, browser }) => {
  await drop(page, demo("sacct.psv"));
  await reach(page, "ready");
  const coloured = await colouredShare(page, TIMELINE);
  await tab(page, "Usage");
  await button(page, "GPU-hours by account by month").click();
  await expect(page.locator(".usage .sketch h2")).toHaveText("GPU-hours by month and account");
  const [first] = cli("usage", demo("sacct.psv"), "--by", "account,month", "--sort", "gpu_hours").rows;
  await expect(rows(page).first().locator("th")).toHaveText(`${first.account} · ${first.month}`);

  await rows(page).first().getByRole("button").click();
  await expect(page.getByLabel("Where")).toHaveValue(`account == "${first.account}"`);
  const link = await sharedLink(page);
  const { jobs } = cli("usage", link, demo("sacct.psv")).total;
  expect(jobs).toBeLessThan(400);
  await expect(page.locator(".where")).toContainText(`${jobs} jobs kept`);
  await tab(page, "Jobs");
  await expect(page.getByText(`${jobs} jobs. Click`)).toBeVisible();
  expect(readFileSync(await download(page, "jobs.csv"), "utf8").trim().split("\n")).toHaveLength(jobs + 1);
  await tab(page, "Overview");
  await reach(page, "ready");
  await expect.poll(() => colouredShare(page, TIMELINE)).toBeGreaterThan(0);
  expect(await colouredShare(page, TIMELINE)).toBeLessThan(0.8 * coloured);

  const other = await inNewBrowser(browser, link);
  await other.locator(".banner.request").waitFor();
  await drop(other, demo("sacct.psv"));
  await expect(rows(other).first().locator("th")).toHaveText(`${first.account} · ${first.month}`);
  await other.getByLabel("Where").fill("cpus >");
  await other.keyboard.press("Enter");
  await expect(other.locator(".where")).toContainText("at character 7");
});

test("waste is ranked, each user has a note, and honest limits are one click away", async ({ page }) => {
  await drop(page, demo("steps.psv"), demo("slurm.conf"));
  await tab(page, "Usage");
  await button(page, "Who wastes the most memory?").click();
  await expect(page.locator(".usage .grid h2").first()).toHaveText("Asked for and not used, by user");
  await expect(rows(page).locator("th")).toHaveText(["user1", "user3", "user2", "Total"]);
  await page.locator(".notes summary", { hasText: "user1" }).click();
  await expect(page.locator(".notes pre").first()).toContainText("#SBATCH --mem=");
  await page.getByLabel("Price of a core-hour").fill("2");
  await page.keyboard.press("Enter");
  await expect(button(page, "Cost")).toBeVisible();

  await button(page, "What would honest time limits buy?").click();
  await expect(page.locator(".subject")).toContainText("right_size=time");
  await tab(page, "Usage");
  await expect(page.locator(".usage")).toContainText("Side by side");
  await page.getByRole("button", { name: "Export" }).click();
  await expect(page.locator(".exports button").first()).toHaveText("report.html");
});

test("usage and jobs say when they are of a simulation, and lead back to the log", async ({ page }) => {
  await page.locator("[data-question=change-demo]").click();
  await expect(page.locator(".findings")).toContainText("Against the simulated baseline");
  for (const name of ["Jobs", "Usage"]) {
    await tab(page, name);
    await expect(page.locator(".subject")).toContainText(/Simulated.*proposed slurm.conf/);
  }
  await button(page, "Show what really happened").click();
  await expect(page.locator(".subject")).toBeHidden();
  await expect(rows(page).last()).toContainText("1 h 10 min");
});
