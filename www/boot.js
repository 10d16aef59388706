// Loads the app, and runs the static part of the page. Until the app has loaded, files wait in the
// file input, and clicks, pastes and calls to window.schedarium wait on a promise.
(() => {
  const input = document.getElementById("files");
  const release = document.currentScript.src;
  const hasFiles = (event) => event.dataTransfer?.types.includes("Files");
  // Once the app is there, the state is its to set.
  let isLoading = true;
  const markBusy = () => isLoading && (document.body.dataset.state = "busy");

  const app = new Promise((resolve, reject) => {
    window.schedariumLoaded = resolve;
    import("./app.js").then((module) => module.default()).catch(reject);
  }).finally(() => (isLoading = false));
  // Until a dropped folder has been listed or a demo fetched, the app does not know that there is work to wait for.
  let walking = Promise.resolve();
  const ready = () => walking.then(() => app);
  window.schedarium = {
    run: async (options) => (await ready()).run(options),
    summary: async () => (await ready()).summary(),
  };
  // Without it the page only lacks its offline copy.
  const keepOffline = () => navigator.serviceWorker?.register("offline.js").catch(console.warn);
  app.then(() => lull().then(keepOffline), sayUnloaded);

  /** Once the first answer is on show, or nobody has asked for one: then a download holds nothing up. */
  function lull() {
    const IDLE_MS = 2000;
    const isIn = (...states) => states.includes(document.body.dataset.state);
    return new Promise((resolve) => {
      new MutationObserver(() => isIn("ready", "error") && resolve()).observe(document.body, { attributeFilter: ["data-state"] });
      setTimeout(() => isIn("busy") || resolve(), IDLE_MS);
    });
  }

  function open(kind, what) {
    markBusy();
    app.then((app) => app[kind](what));
  }

  function give(files) {
    // A copy, because the browser empties an event's own list afterwards.
    const copy = new DataTransfer();
    for (const file of files) copy.items.add(file);
    input.files = copy.files;
    input.dispatchEvent(new Event("change"));
  }

  const isHidden = (path) => path.split("/").slice(1).some((name) => name.startsWith("."));

  /** Adds the files in and below a dropped entry. The app refuses far fewer than it stops at. */
  async function collect(entry, files) {
    const call = (object, method) => new Promise((resolve, reject) => object[method](resolve, reject));
    if (entry.isFile) return files.push(await call(entry, "file"));
    const reader = entry.createReader();
    // A reader gives a folder's entries in batches.
    for (let batch; files.length < 1000 && (batch = await call(reader, "readEntries")).length > 0; ) {
      // An entry that cannot be read, such as a broken link, is passed over.
      for (const inner of batch) if (!inner.name.startsWith(".")) await collect(inner, files).catch(console.warn);
    }
  }

  async function openDropped(entries) {
    const files = [];
    markBusy();
    for (const entry of entries) await collect(entry, files).catch(console.warn);
    (await app).folder(files);
  }

  /** Compressed, a demo's log is small enough to travel in its links. */
  async function demoFile(name) {
    const response = await fetch(new URL(`demo/${name}`, release));
    if (!response.ok) throw new Error(`${name}: the server answered ${response.status}`);
    return new File([await new Response(response.body.pipeThrough(new CompressionStream("gzip"))).blob()], name);
  }

  /** Each list of names is given once the one before has opened. */
  async function openDemo(...steps) {
    markBusy();
    for (const [step, names] of steps.entries()) {
      const files = await Promise.all(names.split(" ").map(demoFile));
      const loaded = await app;
      if (step > 0) await loaded.summary();
      give(files);
    }
  }

  function sayUnloaded(error) {
    console.error(error);
    document.body.dataset.state = "error";
    document.getElementById("unloaded").hidden = false;
  }

  // It stays out of the document, where scripts expect one file input.
  const folderInput = Object.assign(document.createElement("input"), { type: "file", webkitdirectory: true });
  folderInput.addEventListener("change", () => {
    open("folder", [...folderInput.files].filter((file) => !isHidden(file.webkitRelativePath)));
    folderInput.value = "";
  });

  /** Copies the text that stands before the button. */
  async function copy(button) {
    const source = button.previousElementSibling;
    try {
      await navigator.clipboard.writeText(source.value ?? source.textContent);
      button.textContent = "Copied";
    } catch {
      // Pages served without HTTPS have no clipboard.
      button.textContent = "Select and copy it by hand";
    }
  }

  for (const code of document.querySelectorAll("[data-same-as]")) code.textContent = document.getElementById(code.dataset.sameAs).textContent;
  if (location.hash.length > 1) markBusy();
  input.addEventListener("change", () => input.files.length > 0 && markBusy());

  addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    const { choose, copy: copies, demo, dialog, example, folder, generated, question, then } = button?.dataset ?? {};
    if (question || example) app.then((app) => app.question(question ?? ""));
    if (demo) walking = openDemo(...[demo, then].filter(Boolean)).catch(sayUnloaded);
    if (choose !== undefined) input.click();
    if (folder !== undefined) folderInput.click();
    if (copies !== undefined) copy(button);
    if (dialog) app.then((app) => app.dialog(dialog));
    if (example ?? generated) open("example", example ?? generated);
  });
  addEventListener("paste", ({ target, clipboardData }) => {
    if (target.matches?.("input:read-write")) return;
    const text = clipboardData.getData("text/plain");
    if (clipboardData.files.length > 0) give(clipboardData.files);
    else if (text.trim()) open("paste", text);
  });
  // On reaching another element a drag only enters it, and unless that is accepted too, a drop there is lost.
  for (const type of ["dragenter", "dragover"]) {
    addEventListener(type, (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      document.body.classList.add("dropping");
    });
  }
  addEventListener("dragleave", (event) => {
    if (!event.relatedTarget) document.body.classList.remove("dropping");
  });
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove("dropping");
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    if (entries.some((entry) => entry.isDirectory)) walking = openDropped(entries);
    else give(event.dataTransfer.files);
  });
})();
