import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { download, expect, inNewBrowser, sample, sharedLink, tab, test } from "./fixtures.js";
import { drop, loaded, reach, root, run, summary } from "./harness.js";

test("a whole session asks only for the site's own files, and sends nothing", async ({ page, context, site }) => {
  const requests = [];
  context.on("request", (request) => requests.push(request));
  await page.reload();
  await drop(page, sample("csv-jobs.csv"));
  await run(page, {});
  await tab(page, "Sweep");
  await page.getByRole("button", { name: "Run the sweep" }).click();
  await expect(page.locator(".picture")).toBeVisible();
  await reach(page, "ready");
  for (const name of ["report.html", "timeline.png"]) await download(page, name);
  await sharedLink(page);

  const own = ["", ...readdirSync(path.join(root, "dist"), { recursive: true })].map((file) => `GET ${site}${file}`);
  const sent = requests.map((request) => `${request.method()} ${request.url()}`).filter((line) => !line.startsWith("GET blob:"));
  expect(sent.join()).toContain("worker_bg.wasm");
  expect(own).toEqual(expect.arrayContaining(sent));
});

test("a link to a URL fetches it only when told to", async ({ page, context, site }) => {
  let fetches = 0;
  await context.route("**/public/log.swf", (route) => {
    fetches += 1;
    return route.fulfill({ path: sample("swf.txt") });
  });
  await page.getByRole("button", { name: "Open from a URL" }).click();
  await page.getByRole("textbox", { name: "URL" }).fill(`${site}public/log.swf`);
  await page.keyboard.press("Enter");
  const report = await run(page, { policy: "easy" });

  const other = await context.newPage();
  await other.goto(await sharedLink(page));
  await loaded(other);
  await expect(other.locator(".request")).toContainText(`from ${site}public/log.swf`);
  expect(fetches).toBe(1);
  await other.getByRole("button", { name: "Fetch it" }).click();
  expect(await summary(other)).toEqual(report);
  expect(fetches).toBe(2);
});

test("names that look like markup stay text in every view, the picture and the report", async ({ page }, info) => {
  const [job, user, node] = ["<script>j()</script>", "<img src=u onerror=u()>", "</text><iframe>"];
  const files = { "<embed>.csv": `job id,user,submit,duration,cpus\n${job},${user},0,60,4\nb,${user},1,60,4\n`, "nodes.csv": `node,cpus,memory\n${node},4,1000\n` };
  for (const [name, text] of Object.entries(files)) writeFileSync(info.outputPath(name), text);
  await drop(page, ...Object.keys(files).map((name) => info.outputPath(name)));
  await run(page, { policy: "first-fit" });
  await run(page, { policy: "best-fit" });
  const injected = page.locator("body :is(script:not(#boot, [src$='recent.js']), img, iframe, embed)");
  const shows = async (selector, text) => {
    await expect(page.locator(selector)).toContainText(text);
    await expect(injected).toHaveCount(0);
  };
  await shows(".scenario", "<embed>.csv");
  await tab(page, "Jobs");
  await shows(".jobs", user);
  await page.getByRole("button", { name: job }).click();
  await shows(".selection", job);
  await shows(".why", node);
  await tab(page, "Compare");
  await shows(".stack svg", "<iframe>");
  for (const [name, escaped] of [["report.html", "&lt;img src=u"], ["timeline.svg", "&lt;iframe&gt;"]]) {
    const text = readFileSync(await download(page, name), "utf8");
    expect(text).toContain(escaped);
    expect(text).not.toMatch(/<(script|img|iframe|embed)/);
  }
});

test.describe(() => {
  test.use({ tolerated: /Content Security Policy/ });

  test("the page itself cannot reach another origin, and a URL there still opens", async ({ browser, site }) => {
    const seen = [];
    const elsewhere = createServer(({ url, headers }, response) => {
      seen.push([url, headers.referer]);
      response.writeHead(200, { "Access-Control-Allow-Origin": "*" }).end(readFileSync(sample("swf.txt")));
    });
    await new Promise((resolve) => elsewhere.listen(0, "127.0.0.1", resolve));
    const origin = `http://127.0.0.1:${elsewhere.address().port}`;
    try {
      const page = await inNewBrowser(browser, site);
      expect(await page.evaluate((url) => fetch(url).then(() => "sent", () => "stopped"), `${origin}/unasked`)).toBe("stopped");
      await page.getByRole("button", { name: "Open from a URL" }).click();
      await page.getByRole("textbox", { name: "URL" }).fill(`${origin}/log.swf`);
      await page.keyboard.press("Enter");
      expect((await summary(page)).jobs).toBe(5);
      expect(seen).toEqual([["/log.swf", undefined]]);
    } finally {
      elsewhere.close().closeAllConnections();
    }
  });

  test("the policy stops a script that got into the page", async ({ page }) => {
    const outcome = await page.evaluate(() => new Promise((resolve) => {
      window.ran = () => resolve("it ran");
      addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
      document.body.append(Object.assign(document.createElement("script"), { textContent: "ran()" }));
    }));
    expect(outcome).toBe("script-src-elem");
  });
});
