// Loads the app, and runs the static part of the page. Until the app has loaded, files wait in the
// file input, and clicks, pastes and calls to window.schedarium wait on a promise.
(() => {
  const input = document.getElementById("files");
  const hasFiles = (event) => event.dataTransfer?.types.includes("Files");
  // Once the app is there, the state is its to set.
  let isLoading = true;
  const markBusy = () => isLoading && (document.body.dataset.state = "busy");

  const app = new Promise((resolve, reject) => {
    window.schedariumLoaded = resolve;
    import("./app.js").then((module) => module.default()).catch(reject);
  }).finally(() => (isLoading = false));
  // Until a dropped folder has been listed, the app does not know that there is work to wait for.
  let walking = Promise.resolve();
  const ready = () => walking.then(() => app);
  window.schedarium = {
    run: async (options) => (await ready()).run(options),
    summary: async () => (await ready()).summary(),
  };
  app.then(
    // Without it the page only lacks its offline copy.
    () => navigator.serviceWorker?.register("offline.js").catch(console.warn),
    (error) => {
      console.error(error);
      document.body.dataset.state = "error";
      document.getElementById("unloaded").hidden = false;
    },
  );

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

  if (location.hash.length > 1) markBusy();
  input.addEventListener("change", () => input.files.length > 0 && markBusy());

  addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    const { choose, copy: copies, dialog, example, folder } = button?.dataset ?? {};
    if (choose !== undefined) input.click();
    if (folder !== undefined) folderInput.click();
    if (copies !== undefined) copy(button);
    if (dialog) app.then((app) => app.dialog(dialog));
    if (example) open("example", example);
  });
  addEventListener("paste", ({ target, clipboardData }) => {
    if (target.matches?.("input:read-write")) return;
    const text = clipboardData.getData("text/plain");
    if (clipboardData.files.length > 0) give(clipboardData.files);
    else if (text.trim()) open("paste", text);
  });
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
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
