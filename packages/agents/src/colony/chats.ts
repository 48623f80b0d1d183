import { explainToCaller } from "@graph/http";
import type { RunEvent } from "@graph/runtime";
import { AnswerFilter } from "@graph/server/internal";
import { type ErrorInfo, GraphError, messageOf } from "@graph/spec/errors";
import type { Conversation, Entry } from "../context/entry.ts";
import type { Catalog } from "../folders/catalog.ts";
import { BadInput } from "../models/media-model.ts";
import { refuseUnheard, routeChat } from "../routes/chat-entries.ts";
import type { ChatEvent, ChatReply, Step } from "../socket/client.ts";
import { causeOf } from "../turns/causes.ts";
import { answerWithMedia } from "../turns/graph-media.ts";
import type { Mind } from "../turns/mind.ts";
import { mediaOfReply } from "./chat-media.ts";
import { Unanswered } from "./unanswered.ts";

export const CHAT_NAMESPACE = "agent-chats";
const MOST_CHATS = 100;

export interface Chat {
  scope: string;
  /** Those of a session have a hash, and the calls that finished in turns which did not answer them. */
  steps: readonly (Step & { hash?: string; calls?: Entry[] })[];
  /** A graph's run that failed on the last step, and goes on in place of a new one. */
  failedRun?: string;
  signal: AbortSignal;
  onEvent(event: ChatEvent): void;
  /** Called if the turn fails because of what was said. */
  onBadInput?(): void;
  /** Keeps a file of the answer, and gives its path. Without it, no speech or picture is made. */
  keep?(file: File): Promise<string>;
  speechFormat?: string;
}

function conversationOf({ scope, steps }: Chat, limit: number): Conversation {
  const said = steps.filter(({ role }) => role !== "system");
  const entries = said.flatMap(({ role, content: text, media, calls = [] }): Entry[] => [
    { role: role === "assistant" ? role : "user", text, media, at: Infinity },
    ...calls,
  ]);
  const asked = entries.findLastIndex(({ role }) => role === "assistant") + 1;
  if (asked === entries.length) throw new GraphError("invalid-input", "The last message must be a user's.");
  const from = limit === 0 ? 0 : Math.min(asked, Math.max(0, entries.length - limit));
  const system = steps.filter(({ role }) => role === "system").map(({ content }) => content);
  return {
    scope,
    system,
    history: entries.slice(from, asked),
    isCut: from > 0,
    latest: entries.slice(asked),
  };
}

/** Turns for front ends. They have an agent's prompt, model and tools, and neither read its inputs nor write its outputs. */
export class Chats {
  readonly #catalog: Catalog;
  readonly #open = new Set<{ mind: Mind; controller: AbortController; done: Promise<unknown> }>();

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
  }

  async answer(mind: Mind, chat: Chat): Promise<ChatReply> {
    if (this.#open.size >= MOST_CHATS)
      throw new GraphError(
        "too-many-runs",
        `The leader is at its limit of ${MOST_CHATS} chats at once. Try again soon.`,
      );
    const controller = new AbortController();
    const done = this.#answer(mind, { ...chat, signal: AbortSignal.any([chat.signal, controller.signal]) });
    const entry = { mind, controller, done };
    this.#open.add(entry);
    return done.finally(() => this.#open.delete(entry));
  }

  /**
   * A session's messages that fail stay in its tree, and later turns are not sent them. A turn that takes a message again
   * repeats nothing that had finished.
   */
  async answerInSession(mind: Mind, chat: Chat): Promise<ChatReply> {
    const failed = this.#catalog.failedSteps(chat.scope);
    const [hashes, last] = [failed.all(), chat.steps.at(-1)];
    const unanswered = new Unanswered(this.#catalog.unansweredRuns(chat.scope), mind);
    const steps = await Promise.all(
      chat.steps
        .filter((step) => step === last || !hashes.has(step.hash ?? ""))
        .map(async (step) => ({ ...step, calls: await unanswered.calls(step.hash ?? "") })),
    );
    const asked = steps.slice(steps.findLastIndex(({ role }) => role === "assistant") + 1);
    const onBadInput = (): void => {
      for (const { hash } of asked) if (hash) failed.add(hash);
    };
    const lastHash = last?.hash ?? "";
    const onEvent = (event: ChatEvent): void => {
      if (event.type === "start") unanswered.add(lastHash, event.run);
      chat.onEvent(event);
    };
    const failedRun = await unanswered.failedRun(lastHash);
    const reply = await this.answer(mind, { ...chat, steps, failedRun, onEvent, onBadInput });
    failed.remove(lastHash);
    // A graph has answered only the last.
    for (const { hash = "" } of mind.agent.graph ? asked.slice(-1) : asked) unanswered.answered(hash);
    return reply;
  }

  /** For a session that starts over, in which the same words are a new message. */
  forget(scope: string): void {
    this.#catalog.failedSteps(scope).clear();
    this.#catalog.unansweredRuns(scope).clear();
    this.#catalog.routed.forget(scope);
  }

  /** Stops the agent's chats. False if it had none. */
  async stop(mind: Mind): Promise<boolean> {
    const own = [...this.#open].filter((chat) => chat.mind === mind);
    for (const { controller } of own) controller.abort(stopped());
    await Promise.allSettled(own.map(({ done }) => done));
    return own.length > 0;
  }

  async #answer(mind: Mind, chat: Chat): Promise<ChatReply> {
    const { signal, onEvent: send, scope, failedRun } = chat;
    const prepared = await mind.prepare(await routed(mind, chat), signal).catch((error) => {
      if (GraphError.is(error) && error.code === "invalid-input") chat.onBadInput?.();
      throw error;
    });
    const run = failedRun ?? crypto.randomUUID();
    const answerFilter = new AnswerFilter(
      failedRun ? await mind.runs.runtime.plan(run) : prepared.graph.plan,
    );
    send({ type: "start", run });
    const onEvent = (event: RunEvent): void => {
      if (event.event === "wait") {
        const { id, prompt, choices, tool, args } = event;
        send({ type: "wait", run, id, prompt, choices, tool, args });
      } else for (const chunk of answerFilter.hear(event)) send(chunk);
    };
    this.#catalog.openChats().add(run);
    const { status, output, error, usage, isCut } = await mind.runs.follow(
      { id: run, signal, onEvent },
      failedRun ? "resume" : { ...prepared, namespace: CHAT_NAMESPACE },
    );
    this.#catalog.openChats().remove(run);
    if (status === "cancelled") throw stopped();
    if (error && chat.onBadInput && (await isDueToInput(mind, run, error, signal))) chat.onBadInput();
    if (error) throw new GraphError("run-failed", explainToCaller(run, error));
    const { text, media } = answerWithMedia(output);
    for (const chunk of answerFilter.finish(text)) send(chunk);
    this.#catalog.unload(scope, prepared.loaded);
    const reply = { text, run, inputTokens: usage.inputTokens, outputTokens: usage.outputTokens, isCut };
    if (!chat.keep) return reply;
    const call = { run, namespace: CHAT_NAMESPACE, signal, format: chat.speechFormat };
    const { files, problem } = await mediaOfReply(mind, { text, media }, call);
    if (files.length === 0 && !problem) return reply;
    return { ...reply, media: await Promise.all(files.map(chat.keep)), problem };
  }
}

async function routed({ agent, router, log }: Mind, chat: Chat): Promise<Conversation> {
  const [given, { signal }] = [conversationOf(chat, agent.history_limit), chat];
  try {
    const conversation = await routeChat(router, given, { namespace: CHAT_NAMESPACE, signal });
    if (!agent.graph) refuseUnheard(conversation);
    return conversation;
  } catch (error) {
    if (signal.aborted) throw stopped();
    const isBad = error instanceof BadInput;
    if (isBad) chat.onBadInput?.();
    if (isBad && error.code === "invalid-input") throw error;
    // The model's own words may name its address.
    log(`A chat's file was not read. ${messageOf(error)}`);
    throw isBad
      ? new GraphError("invalid-input", "The recording or picture could not be read.")
      : new GraphError(
          "run-failed",
          "The model for recordings or pictures is not available. Try again later.",
        );
  }
}

async function isDueToInput(
  { runs }: Mind,
  run: string,
  error: ErrorInfo,
  signal: AbortSignal,
): Promise<boolean> {
  const { call, probe } = await runs.failedCall(run, error, signal);
  const cause = causeOf(error, call);
  return cause === "unclear" ? Boolean(await probe?.()) : cause === "input";
}

const stopped = (): GraphError => new GraphError("run-cancelled", "The turn was stopped.");
