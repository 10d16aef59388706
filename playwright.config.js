import { defineConfig } from "@playwright/test";
import { launchOptions } from "./tests/browser/harness.js";

export default defineConfig({
  testDir: "tests/browser",
  timeout: 120_000,
  expect: { timeout: 30_000 },
  workers: 1,
  reporter: "list",
  // A service worker would hide requests from `page.route`; its own tests allow it.
  use: { viewport: { width: 1440, height: 900 }, launchOptions, serviceWorkers: "block" },
});
