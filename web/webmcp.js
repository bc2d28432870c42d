// Offers the site's two tools to the browser's own agent. Python starts at the first call.

const TOOLS = [
  {
    name: "search_site",
    description: "Search this site. Returns its best passages, each with the URL to cite it by.",
    inputSchema: { type: "object", properties: { query: { type: "string" } }, required: ["query"] },
  },
  {
    name: "read_page",
    description: "Read a page of this site by its URL. A long page has parts, from 1.",
    inputSchema: {
      type: "object",
      properties: { url: { type: "string" }, part: { type: "integer" } },
      required: ["url"],
    },
  },
];

/** @type {import("./client/driver.js").PageDriver | undefined} */
let driver;
let isOffered = false;

/** @param {any} modelContext @param {string} site */
export async function offerTools(modelContext, site) {
  if (isOffered) return;
  isOffered = true;
  for (const tool of TOOLS) {
    async function execute(/** @type {Record<string, unknown>} */ args) {
      const { PageDriver, here } = await import("./client/driver.js");
      driver ??= new PageDriver(site);
      await driver.python.start();
      driver.meaning.search?.asked();
      return driver.python.call({ type: "site_tool", name: tool.name, args, page: here().url });
    }
    const annotations = { readOnlyHint: true, untrustedContentHint: true };
    await modelContext.registerTool({ ...tool, annotations, execute });
  }
}
