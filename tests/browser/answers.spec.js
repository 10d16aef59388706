import { readFileSync, writeFileSync } from "node:fs";
import { TIMELINE, download, expect, inNewBrowser, openExample, sample, sharedLink, tab, test } from "./fixtures.js";
import { cli, drop, reach, run, summary } from "./harness.js";

test("more GPU nodes are compared, a job is explained, and the link shows the same elsewhere", async ({ page, browser }) => {
  await openExample(page, "gpus");
  await page.getByRole("button", { name: "Compare with best-fit" }).click();
  await page.getByLabel("Add a node").selectOption("8xv100");
  await expect(page.locator(".subject")).toContainText("changes are against best-fit");

  await tab(page, "Jobs");
  await page.getByRole("button", { name: "waited" }).click();
  await page.getByRole("button", { name: "waited" }).click();
  await expect(page.locator(".jobs tbody tr").first().locator("td").nth(3)).toContainText(" h");
  await page.locator(".jobs tbody button").first().click();
  await expect(page.locator(TIMELINE)).toBeVisible();
  await expect(page.locator(".why")).toContainText(/It waited .* for (scattered GPUs|free nodes)/);
  await expect(page.locator(".why")).toContainText("The highest score wins");

  await tab(page, "Compare");
  await page.getByRole("button", { name: "Fit everything" }).click();
  await page.getByRole("button", { name: "Zoom in" }).click();
  await expect(page.locator(".grid").first().locator("tbody tr").last().locator(".better").first()).toBeVisible();
  await expect(page.locator(".sketches")).toContainText("Mean wait by size");
  await expect(page.locator(".stack svg")).toContainText("8xv100.count=7");

  const link = await sharedLink(page);
  const other = await inNewBrowser(browser, link);
  await reach(other, "ready");
  const seen = async (page) => [await summary(page), await page.locator(".grid, .why, .runs, #playhead").allTextContents(), await page.locator(".stack svg").innerHTML()];
  await expect(async () => expect(await seen(other)).toEqual(await seen(page))).toPass();
  const compared = cli("compare", link);
  expect([compared.baseline, compared.runs[2].digest]).toEqual([1, (await summary(other)).digest]);
});

test("one click runs every policy, and another tells differences from noise", async ({ page }) => {
  await openExample(page, "backfill");
  await tab(page, "Compare");
  await page.getByRole("button", { name: "Run every policy" }).click();
  await expect(page.locator(".grid").first().locator("tbody tr")).toHaveCount(4);
  await reach(page, "ready");
  await page.getByRole("button", { name: "Check for noise" }).click();
  await reach(page, "ready");
  await expect(page.locator(".grid", { hasText: "8 repeats" }).locator("tbody tr").last()).toContainText("±");
  expect(readFileSync(await download(page, "report.html"), "utf8")).toMatch(/8 repeats[^]*<svg[^]*conservative \(digest/);
});

test("a sweep in the page gives the command line's results, and its shards merge when dropped", async ({ page }, info) => {
  await openExample(page, "backfill");
  await tab(page, "Sweep");
  await page.getByLabel("And", { exact: true }).selectOption("load");
  await page.getByLabel("And: values").fill("0.8,1");
  await page.getByRole("button", { name: "Run the sweep" }).click();
  await expect(page.locator(".toolbar:visible")).toContainText("8 of 8 runs");
  const [saved] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: "Save as JSON" }).click()]);
  const sweep = ["sweep", "example:backfill", "--policy", "easy", "--vary", "policy=fcfs,easy,sjbf,conservative", "--vary", "load=0.8,1"];
  expect(JSON.parse(readFileSync(await saved.path()))).toEqual(cli(...sweep));
  await page.getByLabel("Heat map").check();
  await page.locator(".picture [data-item]").first().click();
  await expect(page.locator(".subject")).toContainText("fcfs, load=0.8");

  const shards = ["1/2", "2/2"].map((shard, number) => {
    writeFileSync(info.outputPath(`${number}.json`), JSON.stringify(cli(...sweep, "--shard", shard)));
    return info.outputPath(`${number}.json`);
  });
  await drop(page, shards[0]);
  await expect(page.locator(".toolbar:visible")).toContainText("4 of 8 runs");
  await drop(page, shards[1]);
  await expect(page.locator(".toolbar:visible")).toContainText("8 of 8 runs");
  await expect(page.locator(".picture [data-item]")).toHaveCount(8);
});

test("sizing in the page gives the command line's answer", async ({ page }) => {
  await openExample(page, "backfill");
  await tab(page, "Size");
  await page.getByRole("button", { name: "Find the size" }).click();
  const { findings, repeats } = cli("plan", "example:backfill", "--goal", "p95 wait under 1 h");
  expect(repeats.seeds).toBe(8);
  await expect(page.locator(".verdict")).toContainText(findings.map(({ message }) => message).join(" "));
  await expect(page.locator(".picture")).toContainText("goal");
});

test("a scenario file opens with its runs, and a saved one runs on the command line", async ({ page }) => {
  await drop(page, sample("scenario.toml"));
  await expect(page.locator(".request")).toContainText("swf.txt");
  await drop(page, sample("swf.txt"));
  await reach(page, "ready");
  expect(await summary(page)).toEqual(cli("run", sample("scenario.toml")));
  const { digest } = await run(page, { policy: "sjbf" });
  expect(cli("run", await download(page, "scenario.toml"), sample("swf.txt")).digest).toBe(digest);
});

test("a reload keeps a local file's scenario, and a small file can travel in the link", async ({ page, browser }) => {
  await drop(page, sample("swf.txt"));
  const report = await run(page, { policy: "conservative", set: { processors: 9 } });
  await page.reload();
  await reach(page, "ready");
  expect(await summary(page)).toEqual(report);

  await page.getByRole("button", { name: "Share", exact: true }).click();
  await page.getByLabel("Put the files into the link").check();
  await expect(page.getByRole("dialog")).toContainText("reveals everything in swf.txt");
  const other = await inNewBrowser(browser, await page.getByRole("textbox", { name: "Link" }).inputValue());
  await reach(other, "ready");
  expect(await summary(other)).toEqual(report);
});

test("a record gets evidence and no cause, and its exports can lose their names", async ({ page }) => {
  await drop(page, sample("csv-jobs.csv"));
  await reach(page, "ready");
  await page.getByRole("button", { name: "recorded history" }).click();
  await tab(page, "Jobs");
  const name = await page.locator(".jobs tbody button").nth(1).textContent();
  await page.getByLabel("Filter the jobs").fill(name);
  await expect(page.locator(".jobs tbody tr")).toHaveCount(1);
  await page.locator(".jobs tbody button").click();
  await expect(page.locator(".why")).toContainText("What the record shows");

  expect(readFileSync(await download(page, "timeline.png")).subarray(1, 4).toString()).toBe("PNG");
  expect(readFileSync(await download(page, "jobs.csv"), "utf8")).toContain(`\n${name},`);
  await page.getByRole("button", { name: "Export" }).click();
  await page.getByLabel("Replace the names").check();
  await page.keyboard.press("Escape");
  expect(readFileSync(await download(page, "jobs.csv"), "utf8")).not.toContain(`\n${name},`);
});
