// The run of with_pagehand.py, in the Vercel AI SDK.
import { generateText, stepCountIs, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { z } from "zod";

const add = tool({
  description: "Add two numbers.",
  inputSchema: z.object({ a: z.number().int(), b: z.number().int() }),
  execute: ({ a, b }) => a + b,
});

export function history(earlier) {
  return Array.from({ length: earlier }, (_, n) =>
    n % 2 ? { role: "assistant", content: `Answer ${n}` } : { role: "user", content: `Q ${n}` },
  );
}

export async function run(messages) {
  let step = 0;
  async function doGenerate() {
    const input = `{"a": ${++step}, "b": 1}`;
    const call = { type: "tool-call", toolCallId: `c${step}`, toolName: "add", input };
    return {
      content: [step <= 20 ? call : { type: "text", text: "done" }],
      finishReason: { unified: step <= 20 ? "tool-calls" : "stop" },
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    };
  }
  const { text, steps } = await generateText({
    model: new MockLanguageModelV4({ doGenerate }),
    tools: { add },
    messages: [...messages, { role: "user", content: "Go" }],
    stopWhen: stepCountIs(21),
  });
  if (text !== "done" || steps[19].toolResults[0].output !== 21) throw new Error("Wrong result.");
}
