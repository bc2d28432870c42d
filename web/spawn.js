// Starts the worker from the page, wherever its files are hosted.

/**
 * @param {URL} url The worker's module.
 * @returns {Worker}
 */
export function spawnWorker(url) {
  if (url.origin === location.origin) return new Worker(url, { type: "module" });
  // A worker's script must have the page's origin. A blob has, and may import from anywhere.
  const source = new Blob([`import ${JSON.stringify(url.href)};`], { type: "text/javascript" });
  // Never revoked: WebKit reads the blob some time after the constructor returns.
  return new Worker(URL.createObjectURL(source), { type: "module" });
}

/**
 * What to say when the worker fires `error` before it is ready. Browsers give no reason.
 * @param {URL} url
 */
export function workerFailure(url) {
  const needs =
    url.origin === location.origin
      ? "that a Content-Security-Policy, if there is one, has worker-src 'self'"
      : "that its host sends Access-Control-Allow-Origin, and that a Content-Security-Policy, " +
        `if there is one, has worker-src blob: ${url.origin}`;
  return new Error(
    `The worker ${url} did not start. Check that it is there, served as JavaScript, and ${needs}.`,
  );
}
