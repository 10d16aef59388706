// A what-if's interval, and the window that figures cover.
import { demo, expect, inNewBrowser, sharedLink, test } from "./fixtures.js";
import { cli, drop, reach, run, summary } from "./harness.js";

test("a what-if shows at once, narrows as seeds arrive, and ends as on the command line", async ({ page }) => {
  await drop(page, ...demo);
  await reach(page, "ready");
  await page.evaluate(() => {
    window.sentences = new Set();
    const note = () => window.sentences.add(document.querySelector(".findings [data-code=what-if]")?.textContent);
    new MutationObserver(note).observe(document.body, { childList: true, characterData: true, subtree: true });
  });
  const report = await run(page, { set: { "group.gpu.count": 4 } });
  expect(report).toEqual(cli("run", ...demo, "--set", "group.gpu.count=4"));
  expect(await page.evaluate(() => window.sentences.size)).toBeGreaterThan(3);
  await expect(page.locator(".refining")).toHaveCount(0);

  const { change_pct, low_pct, high_pct } = report.effect;
  // This interval is so narrow that its ends are rounded outwards.
  expect(Math.round(low_pct)).toBe(Math.round(high_pct));
  const told = `${Math.round(change_pct)}% (${Math.floor(low_pct)}% to ${Math.ceil(high_pct)}%)`.replaceAll("-", "−");
  await expect(page.locator(".figure", { hasText: "Mean wait" }).first().locator(".change")).toHaveText(told);
  await expect(page.locator(".findings [data-code=what-if]")).toContainText(told);
});

test("a range that is dragged becomes the window, with the same runs, and travels in the link", async ({ page, browser }) => {
  await drop(page, ...demo);
  const whole = await run(page, { policy: "easy" });
  const { x, y, width } = await page.locator(".chart .surface").first().boundingBox();
  await page.mouse.move(x + 0.2 * width, y + 20);
  await page.mouse.down();
  await page.mouse.move(x + 0.5 * width, y + 20, { steps: 3 });
  await page.mouse.up();
  await page.getByRole("button", { name: "Give figures for the selected range" }).click();
  const part = await summary(page);
  const { since, until } = part.window;
  expect(part.mean_wait_s).not.toBe(whole.mean_wait_s);
  expect(part).toEqual(cli("run", ...demo, "--policy", "easy", "--since", since, "--until", until));
  await expect(page.locator(".period")).toContainText(since.slice(0, 19).replace("T", " "));
  await expect(page.locator(".scrubber .range")).toBeVisible();

  const other = await inNewBrowser(browser, await sharedLink(page));
  await expect(other.locator(".request")).toBeVisible();
  await drop(other, ...demo);
  expect(await summary(other)).toEqual(part);
  await page.getByRole("button", { name: "Back to the whole log" }).click();
  expect(await summary(page)).toEqual(whole);
});
