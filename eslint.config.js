import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["dist", "target", "test-results"] },
  js.configs.recommended,
  { files: ["www/**"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { files: ["www/offline.js"], languageOptions: { globals: globals.serviceworker } },
  { files: ["www/worker_loader.js", "www/fetcher.js"], languageOptions: { globals: { ...globals.worker, wasm_bindgen: "readonly" } } },
  // Tests and scripts run in Node, and pass functions to the page.
  { ignores: ["www/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
