// All that the loader needs of the client, so it stays small and synchronous.

/** The site's pagehand/ folder. Every chunk is directly in it. */
export const BASE = new URL(".", import.meta.url);

/**
 * The site's root: what citations resolve against, and what keeps its chats from other sites'.
 * @param {string | URL | null} [site]
 */
export function siteOf(site) {
  const { origin, pathname } = site ? new URL(site, document.baseURI) : new URL("..", BASE);
  return origin + pathname.replace(/\/?$/, "/");
}

/** @type {(site: string, name: string) => string} */
export const storageKey = (site, name) => `pagehand:v1:${site} ${name}`;

/**
 * Whether a chat or a download has work to carry on with, so that `getChat` is due before any click.
 * @param {string} site From `siteOf`.
 */
export function isUnfinished(site) {
  try {
    const keys = [...Object.keys(localStorage), ...Object.keys(sessionStorage)];
    const signs = ["unfinished", "sign-in", "downloading"].map((name) => storageKey(site, name));
    return keys.some((key) => signs.some((sign) => key.startsWith(sign)));
  } catch {
    return false; // Storage is blocked, so nothing was kept.
  }
}
