// What has to work before the WebAssembly has loaded: files are kept in the file input, where the
// app finds them, and calls to window.schedarium wait for it.
(() => {
  const input = document.getElementById("files");
  const markBusy = () => (document.body.dataset.state = "busy");
  const hasFiles = (event) => event.dataTransfer?.types.includes("Files");

  if (location.hash.length > 1) markBusy();
  input.addEventListener("change", () => input.files.length > 0 && markBusy());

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
    // A copy, because the browser empties the event's own list afterwards.
    const copy = new DataTransfer();
    for (const file of event.dataTransfer.files) copy.items.add(file);
    input.files = copy.files;
    input.dispatchEvent(new Event("change"));
  });

  const app = new Promise((resolve) => (window.schedariumLoaded = resolve));
  window.schedarium = {
    run: async (options) => (await app).run(options),
    summary: async () => (await app).summary(),
  };
})();
