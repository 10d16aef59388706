// Nothing that is opened, changed or reloaded may lose the user's work.
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { demo, expect, openExample, paste, sample, tab, test } from "./fixtures.js";
import { drop, reach, run, summary } from "./harness.js";

const runs = (page) => page.locator(".run").allTextContents();
const undo = (page) => page.getByRole("button", { name: "Undo" }).click();
const entries = (page) => page.evaluate(() => history.length);

async function enter(page, name, value) {
  await page.locator(`[name="${name}"]`).fill(value);
  await page.keyboard.press("Enter");
}

test("a replacement is undone, even when the file has changed on disk, and so is the undoing", async ({ page }, info) => {
  const [log, text] = [info.outputPath("log.swf"), readFileSync(sample("swf.txt"), "utf8")];
  writeFileSync(log, text);
  await drop(page, log);
  await run(page, { policy: "fcfs" });
  const [before, listed] = [await run(page, { policy: "conservative", set: { load: 2 } }), await runs(page)];
  await expect(page.locator(".undo")).toHaveCount(0);

  writeFileSync(log, text.replace("MaxProcs: 8", "MaxProcs: 16"));
  await drop(page, log);
  await expect(page.locator(".undo")).toContainText("Replaced log.swf");
  const after = await summary(page);
  expect(after.cpus).toBe(16);
  await undo(page);
  expect([await summary(page), await runs(page)]).toEqual([before, listed]);
  await undo(page);
  expect(await summary(page)).toEqual(after);
});

test("an example that a paste replaced comes back with its runs", async ({ page }) => {
  await openExample(page, "backfill");
  const before = await run(page, { policy: "sjbf", seed: 3 });
  await paste(page, readFileSync(sample("swf.txt"), "utf8"));
  await expect(page.locator(".undo")).toContainText("Replaced the backfill example with pasted text.");
  await undo(page);
  expect(await summary(page)).toEqual(before);
});

test("a further Slurm file keeps the runs, the baseline and the run on show", async ({ page }) => {
  await drop(page, sample("sacct.txt"), sample("slurm-conf.txt"));
  await run(page, {});
  await run(page, { set: { load: 2 } });
  await run(page, { set: { load: 3 } });
  await page.getByRole("button", { name: "Compare with slurm, load=3" }).click();
  await page.getByRole("button", { name: "slurm, load=2", exact: true }).click();
  const listed = await page.locator(".runs").textContent();
  for (const name of ["sacctmgr-assoc.txt", "gres-conf.txt"]) {
    await drop(page, sample(name));
    await expect(page.locator(".undo")).toContainText(`Added ${name}. Simulated your 3 runs again.`);
    await expect(page.locator(".runs")).toHaveText(listed);
    await expect(page.locator(".subject")).toContainText("load=2");
    expect((await summary(page)).findings.map((note) => note.code)).not.toContain("digest-differs");
  }
});

test("other columns keep the runs, and give them other results", async ({ page }, info) => {
  writeFileSync(info.outputPath("jobs.csv"), "id,submit,duration,cpus\na,0,2,4\nb,0,1,4\n");
  await drop(page, info.outputPath("jobs.csv"));
  expect((await run(page, { policy: "first-fit" })).makespan_s).toBe(2);
  const listed = await runs(page);
  await page.getByRole("button", { name: "Change the columns" }).click();
  await page.getByLabel("Unit of Run time").selectOption("h");
  await page.getByRole("button", { name: "Read the file like this" }).click();
  expect(await summary(page)).toMatchObject({ policy: "first-fit", makespan_s: 7200 });
  expect(await runs(page)).toEqual(listed);
});

test("Back and Forward find dropped and pasted inputs again, with their runs", async ({ page }, info) => {
  const seen = [];
  await paste(page, readFileSync(sample("swf.txt"), "utf8"));
  seen.push(await run(page, { policy: "sjbf" }));
  copyFileSync(sample("csv-jobs.csv"), info.outputPath("jobs.csv"));
  await drop(page, info.outputPath("jobs.csv"));
  seen.push(await run(page, { policy: "lrr" }));
  await drop(page, sample("dax.xml"));
  seen.push(await run(page, { policy: "cpop" }));
  writeFileSync(info.outputPath("jobs.csv"), "written over");
  const length = await entries(page);
  for (const [move, step] of [["goBack", 1], ["goBack", 0], ["goForward", 1], ["goForward", 2]]) {
    await page[move]();
    expect(await summary(page)).toEqual(seen[step]);
    await expect(page.locator(".banner:visible")).toHaveCount(0);
  }
  expect(await entries(page)).toBe(length);
});

test("embedding and anonymising add nothing to the history, so Back leaves", async ({ page }) => {
  await drop(page, sample("swf.txt"));
  await reach(page, "ready");
  const length = await entries(page);
  for (const [button, box] of [["Share", "Put the files into the link"], ["Export", "Replace the names"]]) {
    await page.getByRole("button", { name: button }).click();
    await page.getByLabel(box).check();
    await page.keyboard.press("Escape");
  }
  expect(await entries(page)).toBe(length);
  await page.goBack();
  await reach(page, "empty");
  await page.goForward();
  expect((await summary(page)).jobs).toBe(5);
});

test("what is being typed outlasts the end of a run", async ({ page }) => {
  await openExample(page, "gpus");
  await page.locator(".group summary").first().click();
  for (const [seed, field] of ["[name=load]", "[name=seed]", ".group input"].entries()) {
    const box = page.locator(field).first();
    await box.fill("");
    await box.pressSequentially("2");
    await run(page, { policy: "first-fit", seed: seed + 5 });
    await expect(box).toHaveValue("2");
    await expect(box).toBeFocused();
    await page.keyboard.press("Enter");
    await summary(page);
  }
});

test("after a reload, a node group's fields follow the run on show", async ({ page }) => {
  await openExample(page, "gpus");
  const count = page.locator('[name="group.4xt4.count"]');
  const own = await count.inputValue();
  await page.locator(".group summary", { hasText: "4xt4" }).click();
  await enter(page, "group.4xt4.count", "9");
  await summary(page);
  await page.reload();
  await expect(count).toHaveValue("9");
  await page.getByRole("button", { name: "best-fit", exact: true }).click();
  await expect(count).toHaveValue(own);
});

test("the Jobs tab keeps its order and filter, over tabs and a reload", async ({ page }) => {
  await openExample(page, "backfill");
  await tab(page, "Jobs");
  await page.getByLabel("Filter the jobs").fill("1");
  await page.getByRole("button", { name: "waited" }).dblclick();
  const isKept = async () => {
    await expect(page.locator("[aria-sort=descending]")).toHaveText("waited");
    await expect(page.getByLabel("Filter the jobs")).toHaveValue("1");
  };
  await tab(page, "Overview");
  await tab(page, "Jobs");
  await isKept();
  await page.getByRole("button", { name: "Share", exact: true }).click();
  await page.reload();
  await isKept();
});

test("the selected job stays the same job when it has another position", async ({ page }) => {
  // Each seed of a packing test shuffles the pods.
  await openExample(page, "gpus");
  await run(page, { policy: "best-fit", set: { fill: 3 } });
  await tab(page, "Jobs");
  const job = page.locator(".jobs tbody button", { hasNotText: "copy" }).first();
  const name = await job.textContent();
  await job.click();
  await expect(page.locator(".selection h2")).toHaveText(`Job ${name}`);
  for (const options of [{ set: { fill: 3 }, seed: 1 }, {}]) {
    await run(page, { policy: "best-fit", ...options });
    await expect(page.locator(".selection h2")).toHaveText(`Job ${name}`);
  }
});

test("a what-if is the baseline only if it is marked", async ({ page }) => {
  await drop(page, ...demo);
  await run(page, { set: { load: 2 } });
  const tagged = page.locator(".runs li:has(.mark[aria-pressed=true]) .run");
  await expect(tagged).toHaveCount(0);
  await run(page, {});
  await expect(tagged).toHaveText("slurm");
  await page.getByRole("button", { name: "Compare with slurm, load=2" }).click();
  await expect(tagged).toHaveText("slurm, load=2");
});

test("a table of jobs without nodes says why nothing waits", async ({ page }) => {
  await drop(page, sample("openb-pods.csv"));
  await expect(page.locator(".caveat")).toContainText("No nodes were given");
  await drop(page, sample("openb-nodes.csv"));
  await summary(page);
  await expect(page.locator(".caveat")).toHaveCount(0);
});

test("downloads are named after the input and the run", async ({ page }) => {
  await drop(page, sample("swf.txt"));
  await run(page, { policy: "sjbf", set: { processors: 9 } });
  const names = { "jobs.swf": "swf-sjbf-processors=9-jobs.swf", "charts.svg": "swf-sjbf-processors=9-charts.svg", "report.html": "swf-report.html" };
  for (const [name, file] of Object.entries(names)) {
    await page.getByRole("button", { name: "Export" }).click();
    const [saved] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name, exact: true }).click()]);
    expect(saved.suggestedFilename()).toBe(file);
  }
});

test("a log that is cut off opens under a warning, and can be undone", async ({ page }, info) => {
  await drop(page, ...demo);
  const before = await summary(page);
  const text = readFileSync(demo[0], "utf8");
  writeFileSync(info.outputPath("half.psv"), text.slice(0, text.indexOf("\n", text.length / 2) + 30));
  await drop(page, info.outputPath("half.psv"));
  await expect(page.getByRole("alert")).toContainText(/half\.psv, line \d+: .*cut off/);
  await undo(page);
  expect(await summary(page)).toEqual(before);
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("a table that was taken for nodes can be read as jobs, and a chosen column gets its own unit", async ({ page }, info) => {
  writeFileSync(info.outputPath("table.csv"), "name,cpus,dauer_h,vorher\na,4,2,30\nb,2,1,60\n");
  await drop(page, info.outputPath("table.csv"));
  expect((await summary(page)).formats).toEqual(["csv-nodes"]);
  await page.getByRole("button", { name: "Change the columns" }).click();
  const box = (label) => page.getByRole("dialog").getByLabel(label, { exact: true });
  await box("Kind of table").selectOption("jobs");
  for (const [column, unit] of [["dauer_h", "h"], ["vorher", "s"], ["dauer_h", "h"]]) {
    await box("Run time").selectOption(column);
    await expect(box("Unit of Run time")).toHaveValue(unit);
  }
  await page.getByRole("button", { name: "Read the file like this" }).click();
  expect(await summary(page)).toMatchObject({ jobs: 2, makespan_s: 7200 });
});
