// Fetches the one address that the user agreed to. It is told nothing else, and sends no cookie or referrer.
addEventListener("message", async ({ data: address }) => {
  try {
    const response = await fetch(address, { credentials: "omit", referrerPolicy: "no-referrer" });
    postMessage(response.ok ? await response.blob() : `the server answered ${response.status}`);
  } catch {
    postMessage(null);
  }
});
