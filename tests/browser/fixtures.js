import path from "node:path";
import { test as base, expect } from "@playwright/test";
import axe from "axe-core";
import { reach, root, serve } from "./harness.js";

export { expect };

/** Every test starts on the first screen, and fails on any script error or request to elsewhere. */
export const test = base.extend({
  site: [
    async ({ browserName }, use) => {
      expect(browserName).toBe("chromium");
      const server = await serve();
      await use(server.url);
      server.close();
    },
    { scope: "worker" },
  ],
  // What the console may say in a test that breaks something on purpose.
  tolerated: [/^$/, { option: true }],
  page: async ({ page, site, tolerated }, use) => {
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.context().on("request", (request) => {
      if (!request.url().startsWith(site) && !request.url().startsWith("blob:")) faults.push(request.url());
    });
    await page.goto(site);
    await use(page);
    expect(faults.filter((fault) => !tolerated.test(fault))).toEqual([]);
  },
});

export const sample = (name) => path.join(root, "tests/samples", name);

export const demo = ["sacct.psv", "slurm.conf"].map((name) => path.join(root, "docs/demo", name));

/** A real trace; the test is skipped without them. */
export function real(name) {
  base.skip(!process.env.SCHEDARIUM_DATA, "SCHEDARIUM_DATA is not set");
  return path.resolve(process.env.SCHEDARIUM_DATA, name);
}

/** A canvas's pixels, as text that can be compared. */
export const pixels = (page, selector) => page.locator(selector).first().evaluate((canvas) => canvas.toDataURL());

/** The share of a canvas that is in strong colours, as only jobs and lines are. */
export function colouredShare(page, selector) {
  return page.locator(selector).first().evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let coloured = 0;
    for (let at = 0; at < data.length; at += 4) {
      const channels = data.subarray(at, at + 3);
      if (data[at + 3] > 0 && Math.max(...channels) - Math.min(...channels) > 40) coloured += 1;
    }
    return (4 * coloured) / data.length;
  });
}

export const TIMELINE = ".timeline .plot canvas";
export const MAP = ".map canvas";
export const CHART = ".chart canvas";

export async function sharedLink(page) {
  await page.getByRole("button", { name: "Share", exact: true }).click();
  const link = await page.getByRole("textbox", { name: "Link" }).inputValue();
  await page.keyboard.press("Escape");
  return link;
}

export async function inNewBrowser(browser, link) {
  const page = await (await browser.newContext({ viewport: { width: 1440, height: 900 }, serviceWorkers: "block" })).newPage();
  await page.goto(link);
  return page;
}

export const tab = (page, name) => page.getByRole("navigation").getByRole("button", { name, exact: true }).click();

export async function openExample(page, name) {
  await page.emulateMedia({ reducedMotion: "reduce" });
  await page.locator(`[data-example=${name}]`).click();
  await reach(page, "ready");
}

export async function download(page, name) {
  await page.getByRole("button", { name: "Export" }).click();
  const [saved] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name, exact: true }).click()]);
  return saved.path();
}

export function paste(page, text) {
  return page.evaluate((text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, text);
}

/** It passes axe, and does not scroll sideways. */
export async function expectUsable(page, screen) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ["violations"] }));
  const faults = violations.flatMap(({ id, impact, nodes }) => nodes.map((node) => `${impact} ${id}: ${node.html.slice(0, 120)}`));
  expect.soft(faults, screen).toEqual([]);
  const overflows = await page.locator("html, .workspace, .stage, .start, dialog").evaluateAll((parts) => parts.filter((part) => part.scrollWidth > part.clientWidth + 1).map((part) => part.className));
  expect.soft(overflows, `${screen} scrolls sideways`).toEqual([]);
}
