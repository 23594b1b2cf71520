export const Daymem = async ({ directory }) => {
  const prompts = new Map(); // by session, since one OpenCode may stay open for days
  return {
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      if (!prompts.has(sessionID)) prompts.set(sessionID, hook("start", directory, sessionID));
      const text = await prompts.get(sessionID);
      if (text) output.system.push(text);
    },
    event: async ({ event }) => {
      if (event.type === "session.idle") await hook("turn", directory);
    },
  };
};
