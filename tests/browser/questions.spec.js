import { writeFileSync } from "node:fs";
import { demo, expect, expectUsable, inNewBrowser, sharedLink, test } from "./fixtures.js";
import { cli, drop, reach, run, summary } from "./harness.js";

/** By question: where its demo answers it, and with what. */
const ANSWERS = {
  usage: [".stage", "Use by account"],
  waste: [".stage", "Idle core-hours"],
  forecast: [".stage", "simulated futures"],
  change: [".findings", "Against the simulated baseline"],
  advice: [".verdict", "Option 1"],
  quotas: [".findings", "borrowed most"],
  policy: [".stage", "after is custom, order=limit_s"],
};

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 844 }, hasTouch: true, reducedMotion: "reduce" });

  for (const [question, [place, words]] of Object.entries(ANSWERS)) {
    test(`the demo of "${question}" answers it, also for whoever gets its link`, async ({ page, browser }) => {
      await page.locator(`[data-question=${question}-demo]`).press("Enter");
      await expect(page.locator(place)).toContainText(words, { timeout: 90_000 });
      await summary(page);
      await expectUsable(page, question);
      const other = await inNewBrowser(browser, await sharedLink(page));
      await expect(other.locator(place)).toContainText(words, { timeout: 90_000 });
    });
  }
});

test("every question has a demo and a command, and leads to its view with the user's own files", async ({ page, context }) => {
  await expect(page.locator(".asked")).toHaveCount(Object.keys(ANSWERS).length);
  for (const summary of await page.locator(".asked summary").all()) await summary.click();
  for (const command of await page.locator(".asked code").all()) await expect(command).toHaveText(/^(TZ=UTC sacct|sh collect.sh|kubectl get) /);
  await expectUsable(page, "the commands");
  const script = await context.request.get(await page.getByRole("link", { name: "collect.sh" }).first().evaluate((link) => link.href));
  expect(await script.text()).toContain("sacctmgr");

  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.locator("[data-question=usage]").click()]);
  await chooser.setFiles(demo);
  await expect(page.locator(".stage")).toContainText("Use by account");
});

test("a recorded history shows its figures, each explained on focus, and its settings only when asked", async ({ page }) => {
  await drop(page, ...demo);
  await reach(page, "ready");
  const tile = page.locator(".figure", { hasText: "Median wait" });
  const help = () => tile.evaluate((element) => getComputedStyle(element, "::after").content);
  expect(await help()).toBe("none");
  await tile.focus();
  expect(await help()).toContain("Half of the jobs");

  const load = page.locator("[name=load]");
  await expect(load).toBeHidden();
  await page.getByText("Change the jobs, the nodes or a setting").click();
  await load.fill("1.2");
  await page.keyboard.press("Enter");
  await expect.poll(async () => (await summary(page)).effect).toEqual(cli("run", ...demo, "--set", "load=1.2").effect);
});

test("what-ifs in a row, with helpers, give the command's ensembles", async ({ page }) => {
  await drop(page, ...demo);
  for (const load of ["1.2", "1.4", "1.1"]) {
    expect((await run(page, { set: { load } })).effect).toEqual(cli("run", ...demo, "--set", `load=${load}`).effect);
  }
});

test("a helper begins before a long run ends, and the ensemble is the same", async ({ page }) => {
  const line = (job) => {
    const [seconds, cpus] = [100 + (job * 37) % 900, 1 + (job * 7) % 16];
    return `${job} ${80 * job} 5 ${seconds} ${cpus} -1 -1 ${cpus} ${3 * seconds} -1 1 1 -1 -1 -1 -1 -1 -1\n`;
  };
  const log = test.info().outputPath("long.swf");
  writeFileSync(log, `; MaxProcs: 64\n${Array.from({ length: 40_000 }, (_, job) => line(job + 1)).join("")}`);
  await page.addInitScript(() => {
    Object.defineProperty(navigator, "hardwareConcurrency", { value: 2 });
    window.messages = [];
    const note = (message) => window.messages.push(...Object.keys(Object.values(message)[1] ?? {}));
    window.Worker = class extends Worker {
      constructor(...args) {
        super(...args);
        this.addEventListener("message", ({ data }) => note(data));
      }
      postMessage(message, ...rest) {
        note(message);
        super.postMessage(message, ...rest);
      }
    };
  });
  await page.reload();
  await drop(page, log);
  // The first ensemble starts the helper.
  await run(page, { policy: "conservative", set: { load: 0.9 } });
  await page.evaluate(() => (window.messages = []));
  const { effect } = await run(page, { policy: "conservative", set: { load: 1.07 } });
  const order = await page.evaluate(() => window.messages.filter((name) => ["Sample", "Ran"].includes(name)));
  expect(order.slice(0, 2)).toEqual(["Sample", "Ran"]);
  expect(effect).toEqual(cli("run", log, "--policy", "conservative", "--set", "load=1.07").effect);
});

test("the legend of any column filters, and travels in the link", async ({ page, browser }) => {
  await page.locator("[data-question=usage-demo]").click();
  await summary(page);
  await page.getByRole("button", { name: "Overview" }).click();
  const kept = (page) => page.locator(".where small");
  const jobs = (formula) => `${cli("usage", ...demo, "--where", formula).total.jobs} jobs kept`;
  await page.getByLabel("Colour by").selectOption("account");
  await page.getByRole("group", { name: "Legend" }).getByRole("button", { name: "physics" }).click();
  await expect(kept(page)).toContainText(jobs('account == "physics"'));
  await page.getByRole("button", { name: "physics", pressed: true }).click();
  await expect(kept(page)).toBeHidden();

  await page.getByLabel("Colour by").selectOption("gpus");
  await page.getByRole("group", { name: "Legend" }).getByRole("button", { name: "2", exact: true }).click();
  await expect(kept(page)).toContainText(jobs("gpus == 2"));
  await expectUsable(page, "a filtered timeline");
  const other = await inNewBrowser(browser, await sharedLink(page));
  await expect(other.getByRole("group", { name: "Legend" }).getByRole("button", { pressed: true })).toHaveText("2");
});

test("the legend's evicted jobs can be kept alone", async ({ page }) => {
  await page.locator("[data-example=pool]").click();
  await summary(page);
  await page.getByRole("group", { name: "Legend" }).getByRole("button", { name: "evicted" }).click();
  const { total } = cli("usage", "example:pool", "--policy", "work-queue", "--where", "attempts > 1");
  await expect(page.locator(".where small")).toContainText(`${total.jobs} jobs kept`);
});
