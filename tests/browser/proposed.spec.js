import { readFileSync, writeFileSync } from "node:fs";
import { demo, expect, expectUsable, inNewBrowser, sharedLink, test } from "./fixtures.js";
import { cli, drop, reach, summary } from "./harness.js";

const grown = () => readFileSync(demo[1], "utf8").replaceAll("gpu[1-3]", "gpu[1-4]");
const digestOf = async (page) => (await summary(page)).digest;

function proposedFile(info) {
  writeFileSync(info.outputPath("new.conf"), grown());
  return info.outputPath("new.conf");
}

test("a second slurm.conf is a what-if, with its lines and winners, and travels in the link", async ({ page, browser }, info) => {
  const file = proposedFile(info);
  const { digest } = cli("run", ...demo, "--proposed", file, "--ensemble", "1");
  await drop(page, ...demo);
  await reach(page, "ready");
  await drop(page, file);
  await expect(page.locator(".proposal")).toContainText("+ NodeName=gpu[1-4]");
  await expect(page.locator(".winners")).toContainText("wins", { timeout: 60_000 });
  expect(await digestOf(page)).toBe(digest);
  await expectUsable(page, "proposed");

  const other = await inNewBrowser(browser, await sharedLink(page));
  await other.locator(".banner.request").waitFor();
  await drop(other, ...demo);
  await expect(other.locator(".proposal")).toContainText("+ NodeName=gpu[1-4]");
  expect(await digestOf(other)).toBe(digest);
});

test("a dropped file can be taken as the one that the log ran under", async ({ page }, info) => {
  await drop(page, ...demo);
  await reach(page, "ready");
  await drop(page, proposedFile(info));
  await page.getByRole("button", { name: "No, the log ran under it" }).click();
  await expect.poll(async () => (await summary(page)).nodes).toBe(10);
  await expect(page.locator(".proposal")).toHaveCount(0);
});

test("the file can be edited in the page, and a mistake is named at its line", async ({ page }, info) => {
  await drop(page, ...demo);
  await reach(page, "ready");
  await page.getByRole("button", { name: "Edit slurm.conf and limits" }).click();
  const text = page.getByLabel("The file's text");
  await expect(text).toHaveValue(/ClusterName=demo/);
  await text.fill(grown().replace("Age=1000", "Age=lots"));
  await page.getByRole("button", { name: "Try it" }).click();
  await expect(page.locator(".configuration .refusal")).toContainText("line 7: PriorityWeightAge=lots");
  await text.fill(grown());
  await page.getByRole("button", { name: "Try it" }).click();
  await expect(page.locator(".proposal")).toContainText("+ NodeName=gpu[1-4]");
  expect(await digestOf(page)).toBe(cli("run", ...demo, "--proposed", proposedFile(info), "--ensemble", "1").digest);
});
