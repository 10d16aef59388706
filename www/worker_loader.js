// Starts the worker. A rejected promise alone would not reach the page, which would wait for ever.
importScripts("worker.js");
wasm_bindgen({ module_or_path: "worker_bg.wasm" }).catch(reportError);
