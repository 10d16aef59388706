import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, inNewBrowser, sample, sharedLink, test } from "./fixtures.js";
import { cli, drop, summary } from "./harness.js";

const USED = ["sacct.txt", "slurm-conf.txt", "sacctmgr-assoc.txt"];

/** A site's export, with notes, a stranger and a hidden file among it. */
function exported(info) {
  const folder = info.outputPath("site");
  mkdirSync(path.join(folder, "etc"), { recursive: true });
  for (const name of [...USED, "swf.txt"]) copyFileSync(sample(name), path.join(folder, name.includes("conf") ? "etc" : "", name));
  for (const name of ["README", ".hidden"]) writeFileSync(path.join(folder, name), "Exported on Monday.\n");
  return folder;
}

async function choose(page, folder) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.getByRole("button", { name: "Open a folder" }).click()]);
  await chooser.setFiles(folder);
}

for (const [how, give] of Object.entries({ dropped: drop, chosen: choose })) {
  test(`a folder that is ${how} opens, and says what was left out`, async ({ page, browser }, info) => {
    const folder = exported(info);
    await give(page, folder);
    await expect(page.locator(".input b")).toHaveCount(USED.length);
    const report = await summary(page);
    expect(report.formats.toSorted()).toEqual(cli("inspect", ...USED.map(sample)).formats.toSorted());
    await expect(page.locator(".left-out")).toContainText(/2 files of the folder left out.*README.*swf\.txt: it does not combine/);

    const other = await inNewBrowser(browser, await sharedLink(page));
    await expect(other.locator(".request")).toBeVisible();
    await give(other, folder);
    await expect(other.locator(".request")).toHaveCount(0);
    expect(await summary(other)).toEqual(report);
  });
}

test("a folder without a trace changes nothing", async ({ page }, info) => {
  await drop(page, sample("swf.txt"));
  const before = await summary(page);
  const folder = info.outputPath("notes");
  mkdirSync(folder);
  await drop(page, folder);
  await expect(page.getByRole("alert")).toContainText("holds no files");
  writeFileSync(path.join(folder, "README"), "Nothing here.\n");
  await drop(page, folder);
  await expect(page.getByRole("alert")).toContainText("nothing in the folder can be opened");
  expect(await summary(page)).toEqual(before);
});
