// Takes the place of `dsh headless`'s own runner: one call on the user's model, with no agent, tools or session.
// The request and the reply are files beside this one, in the shapes that the bridge uses.
import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";

export const name = "daymem-call";
export const inject = ["llm", "agentDefaultModel"];

const beside = (file) => new URL(file, import.meta.url);

async function complete(ctx, { system, prompt, maxTokens }) {
  const { provider, model } = ctx.agentDefaultModel.currentSelection();
  const messages = [{ id: randomUUID(), role: "user", source: { kind: "plugin:daymem" }, content: [{ type: "text", text: prompt }] }];
  const ask = async (options) => {
    const reply = { text: "" };
    for await (const chunk of ctx.llm.stream({ provider, model, system, messages, maxTokens, ...options })) {
      if (chunk.type === "text-delta") reply.text += chunk.text;
      if (chunk.type === "usage") reply.usage = chunk.usage;
      if (chunk.type === "finish") reply.finish = chunk.reason;
    }
    return reply;
  };
  const reply = await ask({ reasoningEffort: "off" });
  return reply.finish?.failure?.code === "UNSUPPORTED_REASONING_EFFORT" ? ask({}) : reply;
}

export function apply(ctx) {
  // The providers and the stored key are there only when every plugin has loaded.
  ctx.get("loader").await()
    .then(() => complete(ctx, JSON.parse(readFileSync(beside("request.json"), "utf8"))))
    .catch((error) => ({ finish: { failure: { code: error.code ?? "ERROR", message: error.message } } }))
    .then((reply) => writeFileSync(beside("reply.json"), JSON.stringify(reply)))
    .finally(() => ctx.get("appExit")?.(0));
}
