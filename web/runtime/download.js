// Fetches the runtime's and the agent's files: checked, and never waiting for ever.

const STALL_SECONDS = 30;
// Taken before the guard replaces them: the site's own files may sit behind its login.
const { fetch, XMLHttpRequest } = globalThis;

/**
 * @param {URL} url
 * @param {boolean} gzipped Inflate it as it arrives, which also checks it.
 * @param {(loaded: number) => void} onBytes
 */
export async function download(url, gzipped = false, onBytes = () => {}) {
  try {
    // The name holds a hash, so a cached copy never needs checking with the host...
    return await attempt(url, "force-cache", gzipped, onBytes);
  } catch (error) {
    if (error instanceof Stalled) throw error;
    // ...unless it is an error page or half a file, kept from the middle of a deployment.
    return attempt(url, "reload", gzipped, onBytes);
  }
}

class Stalled extends Error {}

/**
 * @param {URL} url
 * @param {RequestCache} cache
 * @param {boolean} gzipped
 * @param {(loaded: number) => void} onBytes
 */
async function attempt(url, cache, gzipped, onBytes) {
  const abort = new AbortController();
  const watch = () => setTimeout(() => abort.abort(), STALL_SECONDS * 1000);
  let timer = watch();
  let loaded = 0;
  const counted = new TransformStream({
    transform(chunk, stream) {
      clearTimeout(timer);
      timer = watch();
      loaded += chunk.length;
      onBytes(loaded);
      stream.enqueue(chunk);
    },
  });
  try {
    const response = await fetch(url, { cache, signal: abort.signal }).catch(() => {
      throw unreachable(url);
    });
    check(url, response.status, response.headers.get("content-type"));
    let body = response.body?.pipeThrough(counted);
    if (gzipped) body = body?.pipeThrough(new DecompressionStream("gzip"));
    const data = await new Response(body).arrayBuffer().catch(() => {
      throw new Error(`${url} arrived damaged or cut short. Try again, or upload it again.`);
    });
    return new Uint8Array(data);
  } catch (error) {
    if (!abort.signal.aborted) throw error;
    throw new Stalled(`${url} sent nothing for ${STALL_SECONDS} seconds. Check the connection.`);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * For Python's `import`, which cannot wait for a promise.
 * @param {URL} url
 * @returns {ArrayBuffer}
 */
export function downloadNow(url) {
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  request.responseType = "arraybuffer";
  request.timeout = STALL_SECONDS * 1000;
  try {
    request.send();
  } catch {
    throw unreachable(url);
  }
  check(url, request.status, request.getResponseHeader("content-type"));
  return request.response;
}

/** @type {(url: URL, status: number, type: string | null) => void} */
function check(url, status, type) {
  if (status === 200 && !type?.startsWith("text/html")) return;
  // Many hosts answer a missing file with their front page.
  const answer = status === 200 ? "an HTML page" : `status ${status}`;
  throw new Error(`The host answered ${url} with ${answer}. Upload the whole pagehand/ folder.`);
}

/** @param {URL} url */
function unreachable(url) {
  const cors = url.origin === origin ? "" : " that its host sends Access-Control-Allow-Origin,";
  return new Error(
    `Could not fetch ${url}. Check the connection,${cors} and that a Content-Security-Policy, ` +
      `if there is one, has connect-src ${url.origin}.`,
  );
}
