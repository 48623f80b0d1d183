import { ask, type ChatEvent, type ChatReply, type Step } from "@graph/agents/client";
import { messageOf } from "@graph/spec/errors";
import type { Context } from "grammy";
import type { Approvals } from "./approvals.ts";
import { type Recipient, sendFile } from "./outgoing.ts";
import { Reply } from "./reply.ts";
import { agentFor, type Settings } from "./settings.ts";

export interface BotContext {
  socket: string;
  settings: Settings;
  approvals: Approvals;
  log(line: string): void;
  /** Aborts when the bot has to stop. */
  signal: AbortSignal;
}

/** Telegram delivers a message only once, so a sender whose turn was cut off must be asked to repeat it. */
export const STOPPED = "The bot was stopped before it could answer. Send that again in a moment.";

export type KeptStep = Step & { hash?: string };

/** The chat that one update came from. Its history is a session of the leader's, so it outlasts both processes. */
export class Chat {
  readonly context: Context;
  readonly around: BotContext;
  readonly agent: string;
  readonly #id: number;

  constructor(context: Context, chat: { id: number; type: string }, around: BotContext) {
    this.context = context;
    this.around = around;
    this.agent = agentFor(around.settings, chat);
    this.#id = chat.id;
  }

  get isPrivileged(): boolean {
    return this.around.settings.privileged_users.includes(this.context.from?.id ?? Number.NaN);
  }

  session<Result>(command: string, args: object = {}, onEvent?: (event: ChatEvent) => void): Promise<Result> {
    return ask(
      this.around.socket,
      { [command]: { session_id: `tg-${this.#id}`, ...args } },
      onEvent,
      this.around.signal,
    );
  }

  /** Default: the current branch. */
  steps(hash?: string): Promise<KeptStep[]> {
    return this.session("SessionSteps", { hash });
  }

  setSteps(steps: readonly Step[]): Promise<unknown> {
    return this.session("SessionBuild", { steps });
  }

  say(text: string): Promise<void> {
    return this.#reply().finish(text);
  }

  async answer(steps: readonly Step[]): Promise<void> {
    const { settings, approvals, log, signal } = this.around;
    const reply = this.#reply();
    let run: string | undefined;
    const onEvent = (event: ChatEvent): void => {
      if (event.type === "start") run = event.run;
      else if (event.type === "text") reply.add(event.text);
      else if (event.type === "wait")
        approvals.show(this.context, event).catch((error) => log(messageOf(error)));
    };
    reply.stream(settings.stream_poll_interval_ms);
    const asked = { steps, model: this.agent, speech_format: "opus" };
    const {
      text,
      media = [],
      problem,
    } = await this.session<Pick<ChatReply, "text" | "media" | "problem">>(
      "SessionChat",
      asked,
      onEvent,
    ).catch((error) => ({
      text: signal.aborted ? STOPPED : `There is no answer. ${messageOf(error)}`,
      media: [],
      problem: undefined,
    }));
    approvals.forget(run);
    await reply.finish(text, media.length > 0);
    for (const path of media) await sendFile(this.#recipient(), path);
    if (problem) await this.say(problem);
  }

  #reply(): Reply {
    const { api, chat, topic } = this.#recipient();
    return new Reply(api, chat, topic);
  }

  #recipient(): Recipient {
    const { api, msg } = this.context;
    return { api, chat: this.#id, topic: msg?.is_topic_message ? msg.message_thread_id : undefined };
  }
}
