// What a page adds to the agent file: its own tools, instructions and inference.

/** @import { AgentOptions } from "../pagehand.d.ts" */

/** @type {(options: AgentOptions, call: {name: string, args: object}, context: {signal: AbortSignal}) => Promise<string>} */
export async function runTool({ tools }, { name, args }, { signal }) {
  const tool = tools?.find((each) => each.name === name);
  if (!tool) throw Object.assign(new Error("The page no longer has it."), { name: "ToolError" });
  const result = await tool.execute(args, { signal });
  try {
    return typeof result === "string" ? result : (JSON.stringify(result) ?? "");
  } catch (error) {
    console.error(error);
    return "The call ran, but its result cannot be shown."; // It had its effect, so it is no failure.
  }
}

/**
 * @param {import("../pagehand.d.ts").Inference | undefined} inference
 * @param {import("../pagehand.d.ts").InferenceRequest} request
 * @param {import("../common/peer.js").CallContext} context
 */
export async function relayPieces(inference, request, { signal, emit }) {
  const answer = await inference?.(request, { signal });
  if (typeof answer === "string") return answer;
  if (!answer) throw new Error("The page's inference gave no answer.");
  for await (const piece of answer) {
    if (signal.aborted) break;
    emit(piece);
  }
}

/** The options as Python needs them, without their functions. @param {AgentOptions} options */
export function declared({ tools = [], instructions = "", inference, relayToken }) {
  return {
    tools: tools.map(({ name, description, parameters, approval, repeatable, timeout }) => {
      return { name, description, parameters, approval, repeatable, timeout };
    }),
    instructions,
    inference: !!inference,
    relay_token: !!relayToken,
  };
}

/** Throws for what Python could not see. @param {AgentOptions} options */
export function checkOptions({ tools = [], instructions = "", inference, relayToken }) {
  const isTool = (/** @type {any} */ tool) =>
    typeof tool?.name === "string" && typeof tool.execute === "function";
  if (!Array.isArray(tools) || !tools.every(isTool)) {
    throw new TypeError("`tools` is a list of objects, each with a name and an execute function.");
  }
  if (typeof instructions !== "string") throw new TypeError("`instructions` is a string.");
  for (const [name, value] of Object.entries({ inference, relayToken })) {
    if (value && typeof value !== "function") throw new TypeError(`\`${name}\` is a function.`);
  }
}
