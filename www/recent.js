// Work that the user chose to keep on this device: its files and its link, in IndexedDB. The app keeps
// the files' handles in the history entry and all else in the address, so this needs only those two.
(() => {
  const [section, list, keep] = ["#recent", "#recent ul", "#keep"].map((selector) => document.querySelector(selector));
  // Several sites may share an origin.
  const NAME = `schedarium ${location.pathname.replace(/index\.html$/, "")}`;
  // The links by their keys. Those are in a store of their own, so that a change does not write the files again.
  let kept = new Map();

  const done = (request) => new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

  /** Gives `work` the stores of links and of files. */
  async function transact(work) {
    const opening = indexedDB.open(NAME, 1);
    opening.onupgradeneeded = () => ["links", "files"].forEach((name) => opening.result.createObjectStore(name));
    const database = await done(opening);
    try {
      const transaction = database.transaction(["links", "files"], "readwrite");
      const request = work(transaction.objectStore("links"), transaction.objectStore("files"));
      await done(transaction);
      return request?.result;
    } finally {
      database.close();
    }
  }

  const openFiles = () => (Array.isArray(history.state) && location.hash.length > 1 ? history.state : []);
  const title = () => document.getElementById("title").textContent;
  const openKey = () => JSON.stringify([title(), openFiles().map((file) => file.size)]);
  const openLink = () => ({ key: openKey(), title: title(), fragment: location.hash, time: Date.now() });
  const forget = (key) => transact((...stores) => stores.forEach((store) => store.delete(key)));

  async function reopen({ key, fragment }) {
    history.pushState(await transact((links, files) => files.get(key)), "", fragment);
    dispatchEvent(new PopStateEvent("popstate"));
  }

  function button(text, properties, action) {
    return Object.assign(document.createElement("button"), { textContent: text, onclick: () => attempt(action), ...properties });
  }

  function show() {
    const items = [...kept.values()].sort((a, b) => b.time - a.time).map((link) => {
      const [item, time] = ["li", "small"].map((tag) => document.createElement(tag));
      time.textContent = new Date(link.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
      const remove = button("", { className: "icon icon-close", ariaLabel: `Forget ${link.title}` }, () => forget(link.key));
      item.append(button(link.title, { className: "link" }, () => reopen(link)), time, remove);
      return item;
    });
    list.replaceChildren(...items);
    section.hidden = kept.size === 0;
    keep.ariaPressed = kept.has(openKey());
    keep.textContent = kept.has(openKey()) ? "Kept on this device" : "Keep on this device";
  }

  /** Does it, and shows what is stored now. Looking does not create the database. */
  async function attempt(action) {
    try {
      await action();
      const exists = (await indexedDB.databases()).some(({ name }) => name === NAME);
      kept = new Map((exists ? await transact((links) => links.getAll()) : []).map((link) => [link.key, link]));
      show();
    } catch (error) {
      console.warn(error);
      keep.textContent = "This browser cannot keep it";
    }
  }

  keep.addEventListener("click", () => attempt(async () => {
    const link = openLink();
    if (kept.has(link.key)) return forget(link.key);
    // A handle would be useless once its file has moved or changed.
    const copy = async (file) => new File([await new Response(file.stream()).blob()], file.name);
    const copies = await Promise.all(openFiles().map(copy));
    await transact((links, files) => [links.put(link, link.key), files.put(copies, link.key)]);
  }));
  document.getElementById("wipe").addEventListener("click", () => attempt(() => done(indexedDB.deleteDatabase(NAME))));
  // The title follows the address within the same task.
  addEventListener("addresschange", () => setTimeout(() => {
    const link = openLink();
    if (!kept.has(link.key)) return show();
    // Another tab may have wiped it.
    attempt(() => transact((links) => {
      links.getKey(link.key).onsuccess = ({ target }) => target.result && links.put(link, link.key);
    }));
  }));
  attempt(() => {});
})();
