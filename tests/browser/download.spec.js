// The worker's code comes in parts, each fetched when it is first needed.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { demo, expect, sample, test } from "./fixtures.js";
import { cli, drop, run, summary } from "./harness.js";

// Judged by the tools, as in scripts/shrink.sh. Judged by the site, a split that had failed would skip its own tests.
const version = (tool) => Number(spawnSync(tool, ["--version"], { encoding: "utf8" }).stdout?.match(/\d+/)?.[0]);
test.skip(!["wasm-opt", "wasm-split"].every((tool) => version(tool) >= 119), "Binaryen 119 or later is not installed");

test("a first run fetches the parts of its own kind and no others", async ({ page, context }) => {
  const parts = new Set();
  context.on("request", (request) => parts.add(request.url().match(/worker_(\w+)\.wasm/)?.[1]));
  const fetched = () => [...parts].filter((part) => part && part !== "bg").sort();
  await drop(page, sample("swf.txt"));
  await run(page, { policy: "easy" });
  expect(fetched()).toEqual([]);
  await drop(page, ...demo);
  expect((await run(page, { policy: "slurm" })).digest).toBe(cli("run", ...demo).digest);
  expect(fetched()).toEqual(["common", "slurm"]);
});

test("the parts that bring data of their own read a zipped file and one in UTF-16", async ({ page }, info) => {
  const [plain, zipped, wide] = [sample("swf.txt"), info.outputPath("log.zip"), info.outputPath("wide.swf")];
  execFileSync("python3", ["-m", "zipfile", "--create", zipped, plain]);
  writeFileSync(wide, `\ufeff${readFileSync(plain, "utf8")}`, "utf16le");
  for (const [file, policy] of [[zipped, "easy"], [wide, "fcfs"]]) {
    await drop(page, file);
    expect((await run(page, { policy })).digest).toBe(cli("run", plain, "--policy", policy).digest);
    await expect(page).toHaveTitle(new RegExp(file.split("/").at(-1)));
  }
});

test.describe(() => {
  test.use({ tolerated: /Failed to load resource/ });

  test("a part that cannot be fetched is reported as such, and loses nothing", async ({ page, context }) => {
    await drop(page, sample("swf.txt"));
    const before = await run(page, { policy: "fcfs" });
    await context.route(/worker_(slurm|details)\.wasm/, (route) => route.abort());
    await drop(page, ...demo);
    await expect(page.getByRole("alert")).toContainText("could not be loaded. Check the connection");
    expect(await summary(page)).toEqual(before);

    await page.getByRole("button", { name: "Jobs", exact: true }).click();
    await expect(page.getByRole("alert")).toContainText(/could not be loaded.*restarted with your scenario/);
    await context.unrouteAll();
    expect(await summary(page)).toEqual(before);
    await page.getByRole("button", { name: "Jobs", exact: true }).click();
    await expect(page.getByRole("row")).toHaveCount(1 + before.jobs);
  });
});
