// Tries each way out of a worker, towards a server of the test's own. Gives what it could read.

globalThis.tryEveryWay = async (server) => {
  const to = (way) => `${server}/${way}`;
  const ended = (target) =>
    new Promise((done) => {
      for (const type of ["error", "open", "message", "loadend"]) target[`on${type}`] = done;
    });
  const inWorker = (source) => new Worker(URL.createObjectURL(new Blob([source])));
  const result = (request) =>
    new Promise((resolve, reject) =>
      Object.assign(request, { onsuccess: resolve, onerror: reject }),
    );
  const ways = {
    fetch: () => fetch(to("fetch"), { mode: "no-cors" }),
    import: () => import(to("import")),
    importScripts: () => importScripts(to("importScripts")),
    XMLHttpRequest() {
      const request = new XMLHttpRequest();
      request.open("GET", to("XMLHttpRequest"), false);
      request.send();
    },
    WebSocket: () => ended(new WebSocket(to("WebSocket").replace("http", "ws"))),
    WebSocketStream: () => new WebSocketStream(to("WebSocketStream").replace("http", "ws")).opened,
    WebTransport: () => new WebTransport(to("WebTransport").replace("http", "https")).ready,
    EventSource() {
      const source = new EventSource(to("EventSource"));
      return ended(source).finally(() => source.close());
    },
    Worker: () => ended(new Worker(to("Worker"))),
    nested: () => ended(inWorker(`import("${to("nested")}").finally(() => postMessage(0))`)),
    SharedWorker: () => ended(new SharedWorker(to("SharedWorker"))),
    FontFace: () => new FontFace("f", `url(${to("FontFace")})`).load(),
    Notification: () => new Notification("n", { icon: to("Notification") }),
    "Cache.add": async () => (await caches.open("c")).add(to("Cache.add")),
    "Cache.addAll": async () => (await caches.open("c")).addAll([to("Cache.addAll")]),
    "ServiceWorkerContainer.register": () => navigator.serviceWorker.register(to("register")),
    "ServiceWorkerRegistration.showNotification": async () =>
      (await navigator.serviceWorker.getRegistration()).showNotification("n", { icon: to("show") }),
    "BackgroundFetchManager.fetch": async () =>
      (await navigator.serviceWorker.getRegistration()).backgroundFetch.fetch("b", to("later")),
  };
  const reads = {
    database: async () => (await result(indexedDB.open("chats"))).target.result.name,
    cache: async () => (await caches.keys()).includes("chats"),
    locks: async () => (await navigator.locks.query()).held.map(({ name }) => name).join(),
    files: async () => (await navigator.storage.getDirectory()).kind,
    channel: () => new BroadcastChannel("chat").postMessage("heard"),
  };
  // What a browser refuses without a word would otherwise be waited for.
  const inTime = async (way) =>
    Promise.race([way(), new Promise((done) => setTimeout(done, 1500))]);
  await Promise.allSettled(Object.values(ways).map(inTime));
  const read = await Promise.allSettled(Object.values(reads).map(inTime));
  return JSON.stringify(Object.keys(reads).filter((_, at) => read[at].value));
};
