import { basename } from "node:path";
import { ask, type LeaderStatus, type Step } from "@graph/agents/client";
import type { Chat } from "./chat.ts";

interface Command {
  summary: string;
  isPrivileged?: true;
  /** It does not wait for the chat's turn to end. */
  isImmediate?: true;
  /** Returns the text to reply with, unless it has replied itself. */
  run(chat: Chat, text: string): Promise<string | undefined> | string;
}

type Row = [hash: string, role: string];

const MOST_NAMED = 10;

const isSystem = ({ role }: Step): boolean => role === "system";
const brief = (step: Step | undefined): string =>
  [...(step?.content || "(a file)").replace(/\s+/g, " ")].slice(0, 60).join("");

function help(chat: Chat): string {
  const usable = [...COMMANDS].filter(([, { isPrivileged }]) => chat.isPrivileged || !isPrivileged);
  return [
    `You are talking to ${chat.agent}.`,
    ...usable.map(([name, { summary }]) => `/${name} ${summary}`),
  ].join("\n");
}

/** The hashes of the messages that nothing follows. */
async function tips(chat: Chat, hash = ""): Promise<string[]> {
  const children = await chat.session<Row[]>("SessionListChildren", { hash });
  if (children.length === 0) return hash === "" ? [] : [hash];
  const found: string[] = [];
  for (const [child] of children) found.push(...(await tips(chat, child)));
  return found;
}

export const COMMANDS: ReadonlyMap<string, Command> = new Map(
  Object.entries<Command>({
    start: { summary: "says what the bot can do", isImmediate: true, run: help },
    help: { summary: "does the same", isImmediate: true, run: help },
    tree: {
      summary: "lists this conversation",
      run: async (chat) =>
        (await chat.steps()).map((step, at) => `${at + 1}. ${step.role}: ${brief(step)}`).join("\n") ||
        "Nothing has been said.",
    },
    back: {
      summary: "takes back your last message and its answer",
      async run(chat) {
        const steps = await chat.steps();
        const last = steps.findLastIndex(({ role }) => role === "user");
        if (last < 0) return "There is nothing to take back.";
        await chat.setSteps(steps.slice(0, last));
        return `Took back: ${brief(steps[last])}`;
      },
    },
    retry: {
      summary: "answers your last message again",
      async run(chat) {
        const steps = await chat.steps();
        const last = steps.findLastIndex(({ role }) => role === "user");
        return last < 0 ? "There is nothing to answer." : void (await chat.answer(steps.slice(0, last + 1)));
      },
    },
    branches: {
      summary: "[number] lists what /back and /retry left behind, or goes there",
      async run(chat, text) {
        const [all, head] = [await tips(chat), (await chat.steps()).at(-1)?.hash];
        const chosen = all[Number(text) - 1];
        if (chosen)
          return (await chat.setSteps(await chat.steps(chosen)))
            ? `Now on branch ${Number(text)}.`
            : undefined;
        const lines = all.map(
          async (hash, at) =>
            `${at + 1}. ${brief((await chat.steps(hash)).at(-1))}${hash === head ? " (current)" : ""}`,
        );
        return (await Promise.all(lines)).join("\n") || "Nothing has been said.";
      },
    },
    reset: {
      summary: "starts a new conversation",
      run: (chat) => chat.session("SessionReset").then(() => "The conversation is cleared."),
    },
    config: {
      summary: "shows this chat's settings",
      isImmediate: true,
      run: ({ agent, context, isPrivileged }) =>
        `Agent: ${agent}\nChat: ${context.chatId}\nUser: ${context.from?.id ?? "none"}${isPrivileged ? ", privileged" : ""}`,
    },
    system: {
      summary: "shows what /be has added",
      run: async (chat) =>
        (await chat.steps())
          .filter(isSystem)
          .map(({ content }) => content)
          .join("\n\n") || "Nothing has been added.",
    },
    persist: {
      summary: "keeps a copy of this conversation that /reset leaves alone",
      async run(chat) {
        if (!chat.isPrivileged) {
          chat.around.log(`User ${chat.context.from?.id} asks to be added to privileged_users.`);
          return "That is for privileged users. Your request is in the leader's log.";
        }
        const hash = (await chat.steps()).at(-1)?.hash;
        if (!hash) return "Nothing has been said.";
        return `Kept in ${await chat.session("SessionPersist", { agent: chat.agent, current_hash: hash })}`;
      },
    },
    delete: {
      summary: "removes this conversation and its copies",
      isPrivileged: true,
      run: (chat) =>
        chat.session("SessionDeletePersisted").then(() => "The conversation and its copies are removed."),
    },
    be: {
      summary: "text adds an instruction for this conversation",
      isPrivileged: true,
      async run(chat, content) {
        if (content === "") return "Write the instruction after /be.";
        await chat.setSteps([...(await chat.steps()), { role: "system", content }]);
        return "Added.";
      },
    },
    status: {
      summary: "lists the agents",
      isPrivileged: true,
      isImmediate: true,
      run: async ({ around }) =>
        (await ask<LeaderStatus>(around.socket, "Status")).agents
          .map(({ name, state, setAside }) => {
            const names = setAside.slice(0, MOST_NAMED).map(({ path }) => basename(path));
            return `${name}: ${state}${names.length > 0 ? `, ${setAside.length} set aside (${names.join(", ")})` : ""}`;
          })
          .join("\n"),
    },
    reload: {
      summary: "reads the config again",
      isPrivileged: true,
      isImmediate: true,
      run: ({ around }) => ask(around.socket, "ReloadConfig").then(() => "The config is reloaded."),
    },
    run: {
      summary: "agent [message] gives an agent a turn on its folders",
      isPrivileged: true,
      isImmediate: true,
      async run({ around, agent }, text) {
        const [, name = agent, message] = /^(\S+)\s*(.+)?$/s.exec(text) ?? [];
        return (await ask<{ text: string }>(around.socket, { RunAgent: [name, message ?? null, true] })).text;
      },
    },
    stop: {
      summary: "[agent] stops an agent's turns",
      isPrivileged: true,
      isImmediate: true,
      run: async ({ around, agent }, name) =>
        (await ask<{ stopped: boolean }>(around.socket, { StopAgent: name || agent })).stopped
          ? "Stopped."
          : "It was idle.",
    },
  }),
);
