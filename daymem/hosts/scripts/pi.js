export default function (pi) {
  let prompt;
  pi.on("session_start", (_, context) => {
    prompt = hook("start", context.cwd, context.sessionManager.getSessionId());
  });
  pi.on("before_agent_start", async (event) => {
    const text = await prompt;
    return text ? { systemPrompt: `${event.systemPrompt}\n\n${text}` } : undefined;
  });
  pi.on("agent_end", (_, context) => {
    hook("turn", context.cwd);
  });
}
