import { defineConfig } from "@playwright/test";
import { launchOptions } from "./tests/browser/harness.js";

export default defineConfig({
  testDir: "tests/browser",
  timeout: 120_000,
  expect: { timeout: 30_000 },
  workers: 1,
  reporter: "list",
  use: { viewport: { width: 1440, height: 900 }, launchOptions },
});
