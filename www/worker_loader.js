// Starts the worker, and fetches each of its parts (see scripts/split.js) when it is first called.

/** A call cannot wait, so neither can this. */
function fetchNow(name) {
  try {
    const request = new XMLHttpRequest();
    request.open("GET", name, false);
    request.responseType = "arraybuffer";
    request.send();
    return new WebAssembly.Module(request.response);
  } catch (cause) {
    // The page tells this from a crash by these words.
    throw new Error(`${name} could not be fetched`, { cause });
  }
}

/** Imports that load the part, which puts the real functions in their places in its table. */
self.standIns = (name, exports) => {
  let table;
  function load() {
    const part = fetchNow(name);
    new WebAssembly.Instance(part, { primary: exports() });
    return exports()[WebAssembly.Module.imports(part).find(({ kind }) => kind === "table").name];
  }
  return new Proxy({}, { get: (_, place) => (...values) => (table ??= load()).get(Number(place))(...values) });
};

importScripts("worker.js");
// A rejected promise alone would not reach the page, which would wait for ever.
wasm_bindgen({ module_or_path: "worker_bg.wasm" }).catch(reportError);
