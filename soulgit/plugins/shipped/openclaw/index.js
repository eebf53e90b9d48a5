// soulgit's plugin for OpenClaw. It passes on what happens and does as soulgit answers; it decides nothing.
// `soulgit setup` installs it.

import { readFileSync } from "node:fs";
import { join } from "node:path";

import { Bridge } from "./bridge.js";

const FILE_TOOLS = new Set(["write", "edit", "apply_patch"]);
const POLL_SECONDS = 2;
// The sessions whose latest message was forwarded.
const forwardedIn = (globalThis[Symbol.for("soulgit.forwarded")] ??= new Set());

export default {
  id: "soulgit",
  name: "soulgit",
  register(api) {
    const settings = JSON.parse(readFileSync(join(api.rootDir, "soulgit.json"), "utf8"));
    const bridge = bridgeFor(settings);
    const homeOf = (context) => join(settings.root, "agents", context.agentId ?? "main");

    // OpenClaw tells the model that a message was forwarded, but records it as the sender's own words.
    api.on("llm_input", (event, context) => {
      const turnContext = JSON.stringify(event.historyMessages.at(-1) ?? "");
      if (turnContext.includes("Forwarded message context")) forwardedIn.add(context.sessionId);
      else forwardedIn.delete(context.sessionId);
    });

    api.on("before_tool_call", async (event, context) => {
      if (!FILE_TOOLS.has(event.toolName)) return undefined;
      const { channel, senderId } = context.requester ?? {};
      const speaker = { channel, account: senderId, key: context.sessionKey };
      const call = { tool: event.toolName, arguments: event.params, session: context.sessionId, home: homeOf(context) };
      const forwarded = forwardedIn.has(context.sessionId);
      // OpenClaw blocks the call if this takes 15 seconds.
      const answer = await bridge.ask({ ask: "gate", ...call, speaker, forwarded }, 12);
      return answer?.refusal ? { block: true, blockReason: answer.refusal } : undefined;
    });

    api.on("before_prompt_build", async (event, context) => {
      if (context.trigger && context.trigger !== "user") return undefined;
      const answer = await bridge.ask({ ask: "news", session: context.sessionId, home: homeOf(context) }, 8);
      return answer?.news ? { prependContext: answer.news } : undefined;
    });

    api.registerCommand({
      name: "soul",
      description: "Decide on changes to this agent",
      acceptsArgs: true,
      // soulgit knows who its owners are, and OpenClaw's refusal would be an answer to a stranger.
      requireAuth: false,
      async handler(context) {
        const { channel, senderId, sessionKey, from } = context;
        const speaker = { channel, account: senderId, key: sessionKey, from };
        // A client of the gateway, such as its command line in the agent's shell, can name any sender.
        const relayed = context.gatewayClientScopes !== undefined;
        const answer = await bridge.ask({ ask: "command", words: context.args ?? "", speaker, relayed }, 60);
        if (!answer && context.isAuthorizedSender) {
          return { text: "soulgit is not answering. `soulgit status` on its machine says why." };
        }
        return answer?.reply ? { text: answer.reply } : { suppressReply: true };
      },
    });

    api.registerService(courier(api, bridge));
  },
};

// OpenClaw registers a plugin several times in one process, and they all share one soulgit.
function bridgeFor(settings) {
  const bridges = (globalThis[Symbol.for("soulgit.bridges")] ??= new Map());
  const key = JSON.stringify(settings);
  if (!bridges.has(key)) bridges.set(key, new Bridge(settings));
  return bridges.get(key);
}

// It uses a channel's own adapter. OpenClaw's queue would retry beside soulgit's, and store the text in the session.
function courier(api, bridge) {
  let timer;
  let lastSent;
  let isRunning = false;

  async function deliver() {
    const cfg = api.runtime.config.current();
    const channels = Object.keys(cfg.channels ?? {}).filter((name) => cfg.channels[name]?.enabled !== false);
    const { message } = (await bridge.ask({ ask: "message", channels }, 30)) ?? {};
    if (!message) return;
    let failure;
    // If it is the last one again, it went out and only the receipt was lost.
    if (message.id !== lastSent) {
      try {
        const adapter = await api.runtime.channel.outbound.loadAdapter(message.channel);
        await adapter.sendText({ cfg, to: message.to, text: message.text });
        lastSent = message.id;
      } catch (error) {
        failure = String(error?.message || error);
      }
    }
    await bridge.ask({ ask: "receipt", message, failure }, 30);
  }

  async function poll() {
    await deliver().catch((error) => api.logger.warn(`soulgit's messages could not be delivered: ${error}`));
    if (isRunning) timer = setTimeout(poll, POLL_SECONDS * 1000).unref();
  }

  return {
    id: "soulgit-messages",
    start() {
      isRunning = true;
      timer = setTimeout(poll, 0).unref();
    },
    stop() {
      isRunning = false;
      clearTimeout(timer);
      bridge.close();
    },
  };
}
