import { readFileSync, writeFileSync } from "node:fs";
import { TIMELINE, expect, inNewBrowser, pixels, sample, sharedLink, test } from "./fixtures.js";
import { cli, drop, reach, run, summary } from "./harness.js";

async function whatIsShown(page) {
  const texts = [".tick", "#playhead", ".selection", ".runs"].map((selector) => page.locator(selector).allTextContents());
  return [await summary(page), ...(await Promise.all(texts)), await pixels(page, TIMELINE)];
}

test("a link to a generated workload gives the same runs and view at once", async ({ page, browser }) => {
  await page.locator("[data-example=gpus]").click();
  await run(page, { policy: "first-fit", set: { jobs: 400, "group.4xt4.count": 3 }, seed: 7 });
  await page.getByLabel("Colour by").selectOption("wait");
  await page.getByRole("searchbox").fill("train");
  await page.keyboard.press("Enter");
  await expect(page.locator(".selection")).toContainText("train");
  const link = await sharedLink(page);

  const other = await inNewBrowser(browser, link);
  await reach(other, "ready");
  await expect(async () => expect(await whatIsShown(other)).toEqual(await whatIsShown(page))).toPass();
  expect(cli("run", link).digest).toBe((await summary(page)).digest);
});

test("a link to a local file asks for it by name and fingerprint", async ({ page, browser }, info) => {
  await drop(page, sample("swf.txt"));
  const { digest } = await run(page, { policy: "conservative", set: { processors: 10 } });
  const other = await inNewBrowser(browser, await sharedLink(page));
  await expect(other.locator(".request")).toContainText(/swf\.txt .*fingerprint [0-9a-f]{16}/);

  const text = readFileSync(sample("swf.txt"), "utf8");
  writeFileSync(info.outputPath("swf.txt"), text.replace("MaxProcs: 8", "MaxProcs: 9"));
  await drop(other, info.outputPath("swf.txt"));
  await expect(other.getByRole("alert")).toContainText("fingerprint differs");

  writeFileSync(info.outputPath("renamed"), text);
  await drop(other, info.outputPath("renamed"));
  await reach(other, "ready");
  expect((await summary(other)).digest).toBe(digest);
});

test("a link from the command line opens, even with a damaged view", async ({ page, site }) => {
  const options = ["example:backfill", "--policy", "sjbf"];
  await page.goto(`${site}${cli("link", ...options).link}&view=damaged`);
  await reach(page, "ready");
  expect((await summary(page)).digest).toBe(cli("run", ...options).digest);
});

test("a link that is cut short says so", async ({ page, site }) => {
  await page.goto(site + cli("link", "example:backfill").link.slice(0, 40));
  await expect(page.getByRole("alert")).toContainText("damaged or cut short");
  await expect(page.locator(".example").first()).toBeVisible();
});
