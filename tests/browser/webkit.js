// The main path in WebKitGTK, through its WebDriver. `make test-webkit` runs it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { cli, root, serve } from "./harness.js";

const server = await serve();
const port = Number(new URL(server.url).port) + 1;
const driver = spawn("WebKitWebDriver", [`--port=${port}`], { stdio: "ignore" });

async function command(route, body, method = "POST") {
  const { value } = await (await fetch(`http://127.0.0.1:${port}${route}`, { method, body: JSON.stringify(body) })).json();
  if (value?.error) throw new Error(`${value.error}: ${value.message}`);
  return value;
}

async function until(what, check) {
  for (let tries = 0; tries < 1200; tries += 1) {
    if (await check()) return;
    await sleep(100);
  }
  assert.fail(`no sign of ${what}`);
}

await until("the driver", () => command("/status", undefined, "GET").catch(() => false));
const session = `/session/${(await command("/session", { capabilities: { alwaysMatch: { timeouts: { script: 120_000 } } } })).sessionId}`;
after(async () => {
  await command(session, undefined, "DELETE");
  driver.kill();
  server.close();
});

const inPage = (work, ...args) => command(`${session}/execute/sync`, { script: `return (${work})(...arguments)`, args });
const summary = async () => JSON.parse(await inPage(async () => JSON.stringify(await window.schedarium.summary())));
const shows = (words) => until(words, () => inPage((words) => document.getElementById("app").textContent.includes(words), words));
const click = (selector) => inPage((selector) => document.querySelector(selector).click(), selector);

async function start() {
  for (const url of ["about:blank", server.url]) await command(`${session}/url`, { url });
}

test("every example has the command line's figures and digest", async () => {
  for (const { name } of cli("list", "examples")) {
    await start();
    await click(`[data-example=${name}]`);
    assert.deepEqual(await summary(), cli("run", `example:${name}`));
  }
});

test("a file is read and simulated", async () => {
  const log = path.join(root, "tests/samples/swf.txt");
  await start();
  await inPage((text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "swf.txt"));
    Object.assign(document.getElementById("files"), { files: dataTransfer.files }).dispatchEvent(new Event("change"));
  }, readFileSync(log, "utf8"));
  assert.deepEqual(await summary(), cli("inspect", log));
  await inPage(() => window.schedarium.run({ policy: "conservative" }).then(() => {}));
  assert.deepEqual(await summary(), cli("run", log, "--policy", "conservative"));
});

test("the demos give usage, a forecast, the effect of a change and advice, and a reload keeps each", async () => {
  const answers = { usage: "Use by account", forecast: "simulated futures", change: "Against the simulated baseline", advice: "Option 1" };
  for (const [question, words] of Object.entries(answers)) {
    await start();
    await click(`[data-question=${question}-demo]`);
    await shows(words);
    await sleep(1000);
    await command(`${session}/refresh`, {});
    await shows(words);
  }
});
