import { expect, expectUsable, openExample, sample, tab, test } from "./fixtures.js";
import { drop, loaded, reach, summary } from "./harness.js";

const SCREENS = {
  "a desktop, light": { colorScheme: "light" },
  "a phone, dark": { colorScheme: "dark", viewport: { width: 390, height: 844 }, hasTouch: true },
};
for (const [name, options] of Object.entries(SCREENS)) {
  test.describe(name, () => {
    test.use(options);

    test("axe finds no fault in any view, and none is wider than the screen", async ({ page }) => {
      test.slow();
      await loaded(page);
      await expectUsable(page, "the first screen");
      await openExample(page, "backfill");
      await page.getByLabel("Find a job").fill("90");
      await page.keyboard.press("Enter");
      await expect(page.locator(".why")).toBeVisible();
      await expectUsable(page, "Overview");
      for (const [view, button, result] of [["Compare", "Check for noise", ".stack svg"], ["Jobs", "waited", "tbody tr"], ["Sweep", "Run the sweep", ".picture svg"], ["Size", "Find the size", ".picture svg"]]) {
        await tab(page, view);
        await page.getByRole("button", { name: button }).click();
        await reach(page, "ready");
        await expect(page.locator(result).first()).toBeVisible();
        await expectUsable(page, view);
      }
      for (const dialog of ["Export", "Share", "Help"]) {
        await page.getByRole("button", { name: dialog }).click();
        await expectUsable(page, dialog);
        await page.keyboard.press("Escape");
      }
      for (const file of ["status-feed.json", "pool-record.txt", "wfformat.json", "csv-jobs.csv"]) {
        await drop(page, sample(file));
        await summary(page);
        await expectUsable(page, file);
      }
    });
  });
}

/** Presses Tab until the focus is on the element. */
async function tabTo(page, locator) {
  await expect(locator).toBeVisible();
  for (let presses = 0; presses < 200 && !(await locator.evaluate((element) => element === document.activeElement)); presses += 1) {
    await page.keyboard.press("Tab");
  }
  await expect(locator).toBeFocused();
}

test("the keyboard alone opens an example, changes it, explains a job, measures a range and exports", async ({ page }) => {
  const press = async (locator) => {
    await tabTo(page, locator);
    await page.keyboard.press("Enter");
  };
  const button = (name) => page.getByRole("button", { name, exact: true });
  await page.emulateMedia({ reducedMotion: "reduce" });
  await press(page.locator("[data-example=backfill]"));
  await tabTo(page, page.getByLabel("Policy", { exact: true }));
  await page.keyboard.press("ArrowDown");
  await expect(page.locator(".subject")).toContainText("sjbf");
  await expect(page.getByLabel("Policy", { exact: true })).toBeFocused();

  await press(button("Jobs"));
  await press(page.locator(".jobs tbody button").nth(3));
  await expect(page.locator(".why")).toContainText("It started");
  await page.keyboard.press("[");
  await expect(page.locator(".selection")).toContainText("Range of");

  await press(button("Export"));
  await Promise.all([page.waitForEvent("download"), press(button("jobs.csv"))]);
  await expect(button("Export")).toBeFocused();
});
