import { expect, openExample, sample, test } from "./fixtures.js";
import { drop, loaded, reach, run, summary } from "./harness.js";

test.use({ tolerated: /Failed to (fetch|load)|killed/ });

/** Gives the page a log of this many blocks of 100,000 jobs. They all share one block's memory. */
function giveLog(page, blocks) {
  return page.evaluate((blocks) => {
    const job = (_, n) => `${n + 1_000_000} ${n * 300 + 100_000_000} 0 200 4 -1 -1 4 3600 -1 1 ${n % 90} 1 -1 -1 -1 -1 -1 \n`;
    const block = new Blob(Array.from({ length: 100_000 }, job));
    const given = new DataTransfer();
    given.items.add(new File(["; MaxProcs: 256\n", ...Array(blocks).fill(block)], "huge.swf"));
    const input = document.querySelector("input[type=file]");
    input.files = given.files;
    input.dispatchEvent(new Event("change"));
  }, blocks);
}

test("a trace too big for the tab is refused with a way forward, and what was open stays", async ({ page }) => {
  await drop(page, sample("swf.txt"));
  const before = await summary(page);
  await giveLog(page, 1000);
  await reach(page, "error");
  await expect(page.getByRole("alert")).toContainText(/huge\.swf: .*time window.*command-line tool/);
  expect(await summary(page)).toEqual(before);
});

const kill = (worker) => worker.evaluate(() => void setTimeout(() => reportError(new Error("killed"))));

test("a worker that dies is replaced, with the same runs", async ({ page }) => {
  await drop(page, sample("swf.txt"));
  await run(page, { policy: "fcfs" });
  const before = await run(page, { policy: "conservative", set: { processors: 9 } });
  const runs = await page.locator(".run").allTextContents();
  await kill(page.workers()[0]);
  await expect(page.getByRole("alert")).toContainText(/The simulator stopped.*restarted with your scenario/);
  expect(await summary(page)).toEqual(before);
  expect(await page.locator(".run").allTextContents()).toEqual(runs);
  expect((await run(page, { policy: "easy" })).finished).toBe(5);
});

test("a worker that dies in a run loses only that run", async ({ page }) => {
  await openExample(page, "year");
  const before = await summary(page);
  const endless = run(page, { policy: "conservative", set: { load: 1000 } }).catch((error) => error.message);
  await expect(page.getByRole("progressbar")).toHaveAttribute("value", /0\./);
  await kill(page.workers()[0]);
  expect(await endless).toContain("The simulator stopped");
  expect(await summary(page)).toEqual(before);
  await expect(page.getByRole("alert")).toContainText("restarted");
});

test("a simulator that cannot be fetched is reported, and tried again", async ({ page, context, site }) => {
  await context.route("**/worker_bg.wasm", (route) => route.abort());
  await page.goto(site);
  await drop(page, sample("swf.txt"));
  await expect(page.getByRole("alert")).toContainText("could not be loaded");
  await context.unrouteAll();
  await expect(async () => {
    await drop(page, sample("swf.txt"));
    expect((await summary(page)).jobs).toBe(5);
  }).toPass();
});

test("an app that cannot be fetched is reported", async ({ page, site }) => {
  await page.route("**/app_bg.wasm", (route) => route.abort());
  await page.goto(site);
  await loaded(page);
  await reach(page, "error");
  await expect(page.getByRole("alert")).toContainText("Reload the page");
});
