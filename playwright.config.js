import { defineConfig } from "@playwright/test";
import { launchOptions } from "./tests/browser/harness.js";

export default defineConfig({
  testDir: "tests/browser",
  timeout: 120_000,
  expect: { timeout: 30_000 },
  // A test mostly waits for one thread at a time: the page, its worker or the command.
  workers: 2,
  fullyParallel: true,
  reporter: "list",
  // A service worker would hide requests from `page.route`; its own tests allow it.
  use: { viewport: { width: 1440, height: 900 }, launchOptions, serviceWorkers: "block" },
});
