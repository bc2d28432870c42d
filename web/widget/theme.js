// Sites switch themes by class, attribute, style sheet or media query. What they all change is
// the colour of the page, so that is what the widget follows.

/**
 * @param {HTMLElement} host
 * @param {HTMLElement} probe a spare element in the shadow root, which inherits the page's colour
 */
export function isDark(host, probe) {
  const forced = host.getAttribute("theme");
  if (forced === "dark" || forced === "light") return forced === "dark";

  /** Mixing turns any notation into numbers from 0 to 1. @param {string} color */
  const measure = (color) => {
    probe.style.outlineColor = `color-mix(in srgb, ${color}, ${color})`;
    const numbers = getComputedStyle(probe).outlineColor.match(/-?[\d.]+(e-\d+)?/g) ?? [];
    const [red, green, blue, alpha = 1] = numbers.map(Number);
    return { lightness: 0.21 * red + 0.72 * green + 0.07 * blue, alpha };
  };
  for (let behind = host.parentElement; behind; behind = behind.parentElement) {
    const { lightness, alpha } = measure(getComputedStyle(behind).backgroundColor);
    if (alpha > 0.5) return lightness < 0.5;
  }
  return measure(getComputedStyle(host).color).lightness > 0.5;
}
