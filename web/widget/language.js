// The part of the strings that is needed before the panel has loaded.

/** The launcher's label, and what it says if the panel does not load. */
const LAUNCHER = {
  en: ["Ask", "The chat did not load. Check your connection and reload the page."],
  ar: ["اسأل", "تعذّر تحميل المحادثة. تحقّق من اتصالك وأعد تحميل الصفحة."],
  de: ["Fragen", "Der Chat wurde nicht geladen. Prüfen Sie die Verbindung und laden Sie neu."],
  es: ["Preguntar", "El chat no se ha cargado. Comprueba la conexión y recarga la página."],
  fr: ["Demander", "Le chat ne s’est pas chargé. Vérifiez la connexion et rechargez la page."],
  ja: ["質問する", "チャットを読み込めません。接続を確認して再読み込みしてください。"],
};

/** @typedef {keyof typeof LAUNCHER} Language */

/** The page's language, if it is one that is shipped. @param {Element} host @returns {Language} */
export function languageOf(host) {
  const [tag] = (host.closest("[lang]")?.getAttribute("lang") ?? "").toLowerCase().split(/[-_]/);
  return Object.hasOwn(LAUNCHER, tag) ? /** @type {Language} */ (tag) : "en";
}

/** @param {Language} language */
export const launcherStrings = (language) => LAUNCHER[language];
