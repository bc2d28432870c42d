// Fetches the runtime's and the agent's files: checked, and never waiting for ever.

const STALL_SECONDS = 30;
// Taken before the guard replaces them: the site's own files may sit behind its login.
const { fetch, XMLHttpRequest } = globalThis;

/**
 * @typedef {Uint8Array<ArrayBuffer>} Bytes
 * @typedef {object} Options
 * @property {(loaded: number) => void} [onBytes]
 * @property {(data: Bytes) => Promise<Bytes | undefined>} [unpack] Gives nothing for damaged data.
 */

/**
 * @param {URL} url
 * @param {Options} options
 */
export async function download(url, options = {}) {
  try {
    // The name holds a hash, so a cached copy never needs checking with the host...
    return await attempt(url, "force-cache", options);
  } catch (error) {
    if (!(error instanceof WrongAnswer)) throw error;
    // ...unless it is an error page or half a file, kept from the middle of a deployment.
    return attempt(url, "reload", options);
  }
}

class WrongAnswer extends Error {}

/** @type {(url: URL, cache: RequestCache, options: Options) => Promise<Bytes>} */
async function attempt(url, cache, { onBytes, unpack }) {
  const abort = new AbortController();
  const watch = () => setTimeout(() => abort.abort(), STALL_SECONDS * 1000);
  let timer = watch();
  let loaded = 0;
  const counted = new TransformStream({
    transform(chunk, stream) {
      clearTimeout(timer);
      timer = watch();
      loaded += chunk.length;
      onBytes?.(loaded);
      stream.enqueue(chunk);
    },
  });
  let body;
  try {
    const response = await fetch(url, { cache, signal: abort.signal });
    check(url, response.status, response.headers.get("content-type"));
    body = await new Response(response.body?.pipeThrough(counted)).arrayBuffer();
  } catch (error) {
    if (error instanceof WrongAnswer) throw error;
    if (!abort.signal.aborted) throw unreachable(url);
    throw new Error(`${url} sent nothing for ${STALL_SECONDS} seconds. Check the connection.`);
  } finally {
    clearTimeout(timer);
  }
  const data = unpack ? await unpack(new Uint8Array(body)) : new Uint8Array(body);
  if (!data) throw new WrongAnswer(`${url} is damaged or cut short. Upload it again.`);
  return data;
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
  throw new WrongAnswer(
    `The host answered ${url} with ${answer}. Upload the whole pagehand/ folder.`,
  );
}

/** @param {URL} url */
function unreachable(url) {
  const cors = url.origin === origin ? "" : " that its host sends Access-Control-Allow-Origin,";
  return new Error(
    `Could not fetch ${url}. Check the connection,${cors} and that a Content-Security-Policy, ` +
      `if there is one, has connect-src ${url.origin}.`,
  );
}
