// Offline, in place of a page that was never visited: its text, from the site's index.

import { BASE, siteOf } from "../client/hint.js";
import { Python } from "../client/python.js";
import { element } from "../widget/dom.js";
import { languageOf } from "../widget/language.js";
import { Links } from "../widget/links.js";
import { drawnPassage } from "../widget/markdown/index.js";
import { translation } from "../widget/strings.js";
import css from "../widget/styles/reader.css";

const sheet = new CSSStyleSheet();
sheet.replaceSync(css);
document.adoptedStyleSheets = [sheet];
document.documentElement.lang = navigator.language;

const site = siteOf();
const { strings } = await translation(languageOf(document.documentElement));
const remark = element("p", "remark", strings.starting);
const main = element("main", "root", remark);
main.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
document.body.append(main);

const python = new Python(site, { serve() {}, onChange() {}, inUse: () => false });
const sections = await python.call({ type: "page", url: location.href }).catch(() => []);
python.end();
remark.textContent = sections.length ? strings.offlineText : strings.offlineMissing;
document.title = sections[0]?.title.split(" › ")[0] ?? strings.offlineMissing;
const links = new Links(new URL(site), python.manifest?.endings ?? undefined);
for (const { url, text } of sections) {
  const id = decodeURIComponent(new URL(url).hash.slice(1));
  main.append(Object.assign(drawnPassage(text, { links, strings }), id && { id }));
}
document.getElementById(decodeURIComponent(location.hash.slice(1)))?.scrollIntoView();

document.body.append(document.createElement("pagehand-chat"));
await import(new URL("pagehand.js", BASE).href);
