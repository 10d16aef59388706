// The service worker: it keeps one whole release, so that the page opens without a connection.
// A newer one takes over only when the last tab of this one has closed, since those tabs still start
// workers from this release's folder. scripts/seal.sh fills in the two names.
const RELEASE = "@RELEASE@";
const FILES = "@FILES@".split(" ");

// Several sites may share an origin, and with it their caches.
const { scope } = registration;
const PREFIX = `${scope}release-`;
const CACHE = scope + RELEASE;

async function keep() {
  const page = await fetch(scope, { cache: "no-cache" });
  if (!(await page.clone().text()).includes(RELEASE)) throw new Error("the site is between two releases");
  const cache = await caches.open(CACHE);
  await cache.addAll(FILES.map((file) => `${RELEASE}/${file}`));
  await cache.put(scope, page);
}

async function takeOver() {
  const older = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all([clients.claim(), ...older.map((name) => caches.delete(name))]);
}

addEventListener("install", (event) => event.waitUntil(keep()));
addEventListener("activate", (event) => event.waitUntil(takeOver()));
addEventListener("fetch", (event) => {
  const { request } = event;
  const address = request.url.split(/[?#]/)[0];
  if (address.startsWith(PREFIX)) {
    event.respondWith(caches.match(address, { ignoreVary: true }).then((kept) => kept ?? fetch(request)));
  } else if (address === scope || address === `${scope}index.html`) {
    // The network comes first, so that a new release shows at the next visit.
    event.respondWith(fetch(request).catch(() => caches.match(scope, { cacheName: CACHE, ignoreVary: true })));
  }
});
