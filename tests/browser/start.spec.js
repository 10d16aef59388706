import { readFileSync, writeFileSync } from "node:fs";
import { expect, paste, sample, test } from "./fixtures.js";
import { cli, drop, reach, summary } from "./harness.js";

const EARLY = {
  "a chosen file": [(page) => page.locator("input[type=file]").setInputFiles(sample("swf.txt")), 5],
  "a drop": [(page) => drop(page, sample("swf.txt")), 5],
  "a paste": [(page) => paste(page, readFileSync(sample("swf.txt"), "utf8")), 5],
  "a click on an example": [(page) => page.locator("[data-example=backfill]").click(), 600],
};
for (const [name, [act, jobs]] of Object.entries(EARLY)) {
  test(`${name} before the app has loaded is not lost`, async ({ page, site }) => {
    let release;
    const held = new Promise((resolve) => (release = resolve));
    await page.route("**/*.wasm", (route) => held.then(() => route.continue()));
    await page.goto(site);
    await act(page);
    await reach(page, "busy");
    release();
    expect((await summary(page)).jobs).toBe(jobs);
  });
}

test("the cards are the engine's examples", async ({ page }) => {
  const cards = await page.locator(".example").evaluateAll((cards) => cards.map((card) => [card.dataset.example, ...[...card.children].map((part) => part.textContent)]));
  const examples = cli("list", "examples").map(({ name, description }) => [name, description]);
  // The command lists them by kind, and the page by interest.
  expect(cards.map(([name, question, about]) => [name, `${question} ${about}`]).sort()).toEqual(examples.sort());
  for (const [name, , , policies] of cards) {
    expect(policies.split(" against ")[0]).toBe(cli("run", `example:${name}`).policy);
  }
});

test("the command to copy is the one that the engine recommends", async ({ page, context }, info) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.getByRole("button", { name: "Copy" }).click();
  await expect(page.getByRole("button", { name: "Copied" })).toBeVisible();
  const [command] = (await page.evaluate(() => navigator.clipboard.readText())).split(" > ");
  writeFileSync(info.outputPath("thin.txt"), "JobID|JobName|State\n7|fit|COMPLETED\n");
  await drop(page, info.outputPath("thin.txt"));
  await expect(page.locator("#app")).toContainText(`Export it with: ${command}`);
});

test("a drop counts on an element that the drag has only just entered", async ({ page }) => {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: [sample("swf.txt")], dragOperationsMask: 1 };
  const send = (type, y) => session.send("Input.dispatchDragEvent", { type, x: 200, y, data });
  await send("dragEnter", 300);
  await send("dragOver", 300);
  await send("drop", 20);
  await expect(page).toHaveTitle(/swf\.txt/);
});
