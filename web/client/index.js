// The page's side of Pagehand, without any drawing.
import { SiteChat } from "./chat.js";

export { createAgent } from "./agent.js";

/** Outside any element, so that it outlasts a theme's instant navigation. @type {Map<string, SiteChat>} */
const chats = new Map();

/** @param {string} site From `siteOf`. @returns {import("./types.js").Chat} */
export function getChat(site) {
  let chat = chats.get(site);
  if (!chat || chat.closed) {
    chat = new SiteChat(site);
    chats.set(site, chat);
  }
  return chat;
}
