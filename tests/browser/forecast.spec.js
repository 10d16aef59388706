import { readFileSync } from "node:fs";
import { TIMELINE, colouredShare, demo, download, expect, expectUsable, inNewBrowser, sharedLink, tab, test } from "./fixtures.js";
import { cli, drop, reach } from "./harness.js";

const SUBMIT = "-p gpu --gres=gpu:2 -t 4:00:00";
const names = (page) => page.locator("section.forecast tbody th");

async function ask(page, label, text) {
  await page.getByLabel(label).fill(text);
  await page.keyboard.press("Enter");
}

test("the demo's queue is forecast as on the command line, drawn, explained, shared and reported", async ({ page, browser }) => {
  test.slow();
  await drop(page, ...demo);
  await reach(page, "ready");
  await tab(page, "Forecast");
  const { jobs } = cli("forecast", ...demo);
  await expect(names(page)).toHaveText(jobs.map((job) => job.id), { timeout: 60_000 });
  await expect(page.locator(".timeline .future")).toHaveText("now");
  await expect.poll(() => colouredShare(page, TIMELINE)).toBeGreaterThan(0.1);
  await names(page).last().getByRole("button").click();
  await expect(page.locator(".why li").first()).toHaveText(jobs.at(-1).sentences[0]);
  await expect(page.locator(".selection")).toContainText("Will start");

  await ask(page, "If I submit", "-p gpus");
  await expect(page.getByRole("alert")).toContainText('did you mean "gpu"');
  await expect(names(page)).toHaveCount(0);
  await ask(page, "If I submit", SUBMIT);
  const [sentence] = cli("forecast", ...demo, "--submit", SUBMIT).jobs[0].sentences;
  await expect(page.locator(".verdict")).toContainText(sentence, { timeout: 60_000 });
  await expectUsable(page, "forecast");
  expect(readFileSync(await download(page, "report.html"), "utf8")).toContain(sentence);

  const link = await sharedLink(page);
  expect(cli("forecast", link, ...demo).jobs[0].sentences[0]).toBe(sentence);
  await tab(page, "Overview");
  await expect(page.locator(".subject")).toContainText("Recorded");
  await expect(page.locator(".future")).toHaveCount(0);

  const other = await inNewBrowser(browser, link);
  await other.locator(".banner.request").waitFor();
  await drop(other, ...demo);
  await expect(other.locator(".verdict")).toContainText(sentence, { timeout: 60_000 });
});
