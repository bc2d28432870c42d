// Keeps the launcher where it can be seen, and off the page's own links. Part of the loader.

/**
 * @param {HTMLElement} root @param {HTMLElement} launcher
 * @param {HTMLElement} probe fixed, and as large as the window
 */
export function place(root, launcher, probe) {
  // On a phone, a page that is wider than the screen makes the window wider than the screen too.
  const [view, { offsetWidth, offsetHeight }] = [visualViewport, probe];
  let [x, y, lift] = [0, 0, 0];
  if (view && view.scale < 1.01 && offsetWidth > view.width + 1) {
    x = view.offsetLeft + (root.dir === "rtl" ? 0 : view.width - offsetWidth);
    y = view.offsetTop + view.height - offsetHeight;
  }
  const [left, top] = [launcher.offsetLeft + x, launcher.offsetTop + y];
  const bottom = top + launcher.offsetHeight;
  const links = document.querySelectorAll(":is(footer,.footer,[role=contentinfo]) a");
  for (const link of launcher.ariaExpanded === "true" ? [] : [...links].reverse()) {
    const box = link.getBoundingClientRect();
    const isAcross = box.right > left && box.left < left + launcher.offsetWidth;
    if (isAcross && box.top < bottom - lift && box.bottom > top - lift) lift = bottom - box.top + 8;
  }
  root.style.setProperty("--in-view", `${x}px,${y}px`);
  root.style.setProperty("--lift", `${lift < innerHeight / 2 ? -lift : 0}px`);
}
