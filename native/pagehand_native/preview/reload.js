// Added to each page by `pagehand serve`. Its address says which edition of the site the page is.

const shown = new URL(import.meta.url).searchParams.get("edition");
setInterval(async () => {
  if (document.hidden) return;
  const reply = await fetch(new URL("preview-edition", import.meta.url)).catch(() => {});
  if (reply?.ok && (await reply.text()) !== shown) location.reload();
}, 1000);
