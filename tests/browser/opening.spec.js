import { readFileSync, writeFileSync } from "node:fs";
import { CHART, MAP, TIMELINE, colouredShare, expect, paste, pixels, real, sample, test } from "./fixtures.js";
import { cli, drop, reach, run, summary } from "./harness.js";

test("a dropped log shows its history, and choosing EASY shows the simulation", async ({ page }) => {
  const log = real("batch/swf/KTH-SP2-1996.swf.gz");
  await drop(page, log);
  await reach(page, "ready");
  await expect(page.locator(".badge")).toHaveText("Recorded");
  expect(await summary(page)).toEqual(cli("inspect", log));
  expect(await colouredShare(page, TIMELINE)).toBeGreaterThan(0.2);
  const recorded = await pixels(page, TIMELINE);

  await page.getByLabel("Policy").selectOption("easy");
  await expect(page.locator(".badge")).toHaveText("Simulated");
  await page.getByLabel("Simultaneous events").last().selectOption("per-event");
  const simulated = await summary(page);
  expect(simulated.sum_wait_s).toBe(194_720_954);
  expect(simulated.mean_bounded_slowdown).toBeCloseTo(92.5765, 4);
  expect(await pixels(page, TIMELINE)).not.toBe(recorded);
});

test("node and pod lists, dropped together, animate each GPU", async ({ page }) => {
  await drop(page, real("placement/openb/openb_pod_list_default.csv"), real("placement/openb/openb_node_list_gpu_node.csv"));
  await reach(page, "ready");
  expect(await summary(page)).toMatchObject({ policy: "best-fit", jobs: 8152, nodes: 1213, gpus: 6212, violations: 0 });
  await expect(page.getByLabel("GPU rows")).toBeChecked();
  const before = await pixels(page, MAP);
  await page.getByRole("button", { name: "Play" }).click();
  await expect.poll(() => pixels(page, MAP)).not.toBe(before);
});

const FOUNDING = {
  "slurm-status-feed.txt": [{ partitions: 8 }, ".board"],
  "edge-event-log.txt": [{ samples: 567, finished: 16_465, utilization: { cpu: 86.96, memory: 74.5, gpu: 78.7 } }, CHART],
  "work-queue-record.txt": [{ finished: 715, attempts: 755 }, ".board"],
  "vm-schedule.txt": [{ jobs: 155, nodes: 3, makespan_s: 21_056 }, TIMELINE],
  "site-profiles.txt": [{ sites: 3 }, ".board"],
};
for (const [name, [figures, picture]] of Object.entries(FOUNDING)) {
  test(`${name} opens as it is, with a picture`, async ({ page }) => {
    await drop(page, real(`founding/${name}`));
    await reach(page, "ready");
    expect(await summary(page)).toMatchObject(figures);
    await expect(page.locator(picture).first()).toBeVisible();
  });
}

test("nodes dropped later join the pods, and another log replaces both", async ({ page }) => {
  await drop(page, sample("openb-pods.csv"));
  await reach(page, "ready");
  await expect(page.locator(".scenario")).toContainText("Cluster (assumed)");
  await drop(page, sample("openb-nodes.csv"));
  expect(await summary(page)).toMatchObject({ policy: "best-fit", jobs: 6, nodes: 3 });
  await drop(page, sample("swf.txt"));
  expect((await summary(page)).formats).toEqual(["swf"]);
});

test("a bad file is named with its line and cause, and what was open stays open", async ({ page }, info) => {
  await drop(page, sample("swf.txt"));
  const before = await run(page, { policy: "easy" });
  writeFileSync(info.outputPath("<b>bad.swf"), "; MaxProcs: 8\n1 soon 0 10 1 -1 -1 1 10 -1 1 1 1 -1 -1 -1 -1 -1\n");
  await drop(page, info.outputPath("<b>bad.swf"));
  await reach(page, "error");
  await expect(page.getByRole("alert")).toContainText('<b>bad.swf, line 2: field 2 (submit time) is "soon"');
  expect(await summary(page)).toEqual(before);
  expect((await run(page, { policy: "fcfs" })).policy).toBe("fcfs");
  await reach(page, "ready");
});

test("pasted text and a URL open like files", async ({ page, site }) => {
  await page.getByRole("button", { name: "Open from a URL" }).click();
  await page.route("**/public/log.swf", (route) => route.fulfill({ path: sample("swf.txt") }));
  await page.getByRole("textbox", { name: "URL" }).fill(`${site}public/log.swf`);
  await page.keyboard.press("Enter");
  expect((await summary(page)).formats).toEqual(["swf"]);
  await paste(page, readFileSync(sample("pool-record.txt"), "utf8"));
  expect((await summary(page)).formats).toEqual(["pool-record"]);
});

test("a long run shows progress, and Cancel keeps the last result", async ({ page }) => {
  await page.locator("[data-example=year]").click();
  const before = await summary(page);
  const endless = run(page, { policy: "conservative", set: { load: 1000 } }).catch((error) => error.message);
  await expect(page.getByRole("progressbar")).toHaveAttribute("value", /0\./);
  await page.getByRole("button", { name: "Cancel" }).click();
  expect(await endless).toContain("cancelled");
  await reach(page, "ready");
  expect(await summary(page)).toEqual(before);
  expect((await run(page, { policy: "fcfs" })).finished).toBe(before.jobs);
});

test("a wrong setting is refused with the nearest name", async ({ page }) => {
  await drop(page, sample("swf.txt"));
  await expect(run(page, { set: { procesors: 4 } })).rejects.toThrow('did you mean "processors"');
});
