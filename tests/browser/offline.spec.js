import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "@playwright/test";
import { demo, sample } from "./fixtures.js";
import { cli, drop, root, serve, summary } from "./harness.js";

test.use({ serviceWorkers: "allow" });

const releaseIn = (folder) => readdirSync(folder).find((name) => name.startsWith("release-"));
const releaseOf = async (page) => (await page.locator("#boot").getAttribute("src")).split("/")[1];
const kept = (page) => page.evaluate(async () => (await caches.keys()).map((name) => name.split("/").at(-1)));

async function visit(context, url) {
  const page = await context.newPage();
  await page.goto(url);
  await expect.poll(() => page.evaluate(() => navigator.serviceWorker.controller?.state)).toBe("activated");
  return page;
}

async function expectToWork(page) {
  await drop(page, sample("swf.txt"));
  expect(await summary(page)).toEqual(cli("inspect", sample("swf.txt")));
}

/** Replaces the site in a folder with one whose worker differs, as a deployment would. */
function deployAnother(folder) {
  const [old, index] = [releaseIn(folder), path.join(folder, "index.html")];
  cpSync(path.join(folder, old), folder, { recursive: true });
  for (const name of [old, "offline.js"]) rmSync(path.join(folder, name), { recursive: true });
  writeFileSync(index, readFileSync(index, "utf8").replaceAll(`${old}/`, ""));
  appendFileSync(path.join(folder, "worker.js"), "\n// newer");
  execFileSync("bash", ["scripts/seal.sh"], { cwd: root, env: { ...process.env, TRUNK_STAGING_DIR: folder } });
}

test("after one visit, the page and its links work without the server", async ({ context }) => {
  const server = await serve();
  const first = await visit(context, server.url);
  server.close();
  // Each of the two needs a part of the worker that no page has called yet.
  await drop(first, ...demo);
  expect((await summary(first)).jobs).toBe(cli("inspect", ...demo).jobs);
  await first.close();
  const page = await visit(context, server.url + cli("link", "example:gpus").link);
  expect((await summary(page)).digest).toBe(cli("run", "example:gpus").digest);
  await expectToWork(page);
});

test("a new release shows at the next visit, while an open tab keeps all of the old one", async ({ context }, info) => {
  const folder = info.outputPath("site");
  cpSync(path.join(root, "dist"), folder, { recursive: true });
  const server = await serve(folder);
  const [oldTab, old] = [await visit(context, server.url), releaseIn(folder)];
  deployAnother(folder);
  const fresh = releaseIn(folder);
  expect(fresh).not.toBe(old);

  const newTab = await visit(context, server.url);
  expect(await releaseOf(newTab)).toBe(fresh);
  await newTab.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
  await expect.poll(() => newTab.evaluate(async () => (await navigator.serviceWorker.ready).waiting?.state)).toBe("installed");
  for (const [page, release] of [[oldTab, old], [newTab, fresh]]) {
    // Twice, since the first worker was started before the deployment.
    await expectToWork(page);
    await expectToWork(page);
    expect(page.workers().map((worker) => worker.url().split("/").at(-2))).toEqual(page.workers().map(() => release));
    await page.close();
  }

  server.close();
  await expect(async () => {
    const page = await visit(context, server.url);
    const found = [await releaseOf(page), await kept(page)];
    await page.close();
    expect(found).toEqual([fresh, [fresh]]);
  }).toPass();
  await expectToWork(await visit(context, server.url));
});
