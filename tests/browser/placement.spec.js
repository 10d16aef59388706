import { writeFileSync } from "node:fs";
import { MAP, expect, real, sample, test } from "./fixtures.js";
import { cli, drop, reach, run, summary } from "./harness.js";

/** Where on the page the map shows stranded GPU. */
function strandedPoint(page) {
  return page.locator(MAP).evaluate((canvas) => {
    const words = new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer);
    const stranded = (at) => words[at] === 0xff5e24e0;
    const at = words.findIndex((_, at) => stranded(at) && stranded(at - 1) && stranded(at - canvas.width));
    const box = canvas.getBoundingClientRect();
    return at < 0 ? null : [box.left + (at % canvas.width), box.top + Math.floor(at / canvas.width)];
  });
}

test("the two lists are dropped, and the packing test runs under two policies", async ({ page }) => {
  const lists = ["pod_list_default", "node_list_gpu_node"].map((name) => real(`placement/openb/openb_${name}.csv`));
  await drop(page, ...lists);
  await reach(page, "ready");
  await expect(page.locator(".findings")).toContainText("There is no contention");
  await page.locator("[name=fill]").fill("1.3");
  await page.keyboard.press("Enter");
  const filled = page.locator(".figure", { hasText: "GPUs filled" });
  await expect(filled).toContainText("93.");
  for (const [policy, text] of [["fgd", "95."], ["foresight", "96."]]) {
    await page.getByLabel("Policy").selectOption(policy);
    await expect(filled).toContainText(text);
    expect(await summary(page)).toEqual(cli("run", ...lists, "--policy", policy, "--set", "fill=1.3"));
  }
  await expect(filled.locator(".better")).toBeVisible();
  await expect(page.getByRole("button", { name: "Fragmentation" })).toHaveAttribute("aria-expanded", "true");
});

test("stranded GPU has a colour of its own, and its cause on hover", async ({ page }) => {
  await page.emulateMedia({ reducedMotion: "reduce" });
  await page.locator("[data-example=packing]").click();
  await reach(page, "ready");
  // The map may not have its last place yet, and a pointer that rests gets no new tooltip.
  await expect(async () => {
    await page.mouse.move(...(await strandedPoint(page)));
    await expect(page.getByRole("tooltip")).toContainText(/Stranded.*GPU \d.*: the (free part is too small|node is out of)/, { timeout: 2000 });
  }).toPass({ timeout: 30_000 });
});

test("the editor adds a preset and changes a group", async ({ page }) => {
  await page.locator("[data-example=gpus]").click();
  const before = await summary(page);
  await page.getByLabel("Add a node").selectOption("8xv100");
  expect((await summary(page)).mean_wait_s).toBeLessThan(before.mean_wait_s);
  await page.getByLabel("Add a node").selectOption("8xh100");
  await page.locator(".group summary", { hasText: "1 × 8xh100" }).click();
  await page.locator("[name='group.8xh100.gpus']").fill("2");
  await page.keyboard.press("Enter");
  expect(await summary(page)).toMatchObject({ nodes: before.nodes + 2, gpus: before.gpus + 10 });
});

test("every placement policy gives the native digest", async ({ page }) => {
  await page.locator("[data-example=mig]").click();
  for (const { name } of cli("list", "policies").filter((policy) => policy.kind === "placement")) {
    expect((await run(page, { policy: name })).digest, name).toBe(cli("run", "example:mig", "--policy", name).digest);
  }
});

test("an unknown table is mapped by hand, and a reload keeps the mapping", async ({ page }, info) => {
  writeFileSync(info.outputPath("table.csv"), "wann,dauer,kerne\n0,90,2\n5,30,1\n");
  await drop(page, info.outputPath("table.csv"));
  await page.getByRole("button", { name: "Map its columns" }).click();
  const dialog = page.getByRole("dialog");
  const choices = { "Kind of table": "jobs", Submitted: "wann", "Run time": "dauer", "Unit of Run time": "min", CPUs: "kerne" };
  for (const [label, value] of Object.entries(choices)) await dialog.getByLabel(label, { exact: true }).selectOption(value);
  await dialog.getByRole("button", { name: "Read the file like this" }).click();
  expect(await summary(page)).toMatchObject({ jobs: 2, makespan_s: 5400 });

  await page.reload();
  expect(await summary(page)).toMatchObject({ jobs: 2, makespan_s: 5400 });
  await drop(page, sample("csv-nodes.csv"));
  expect(await summary(page)).toMatchObject({ nodes: 3, makespan_s: 5400 });
  await expect(page.getByRole("button", { name: "Change the columns" })).toHaveCount(2);
});
