import { errorInfo, GraphError, messageOf } from "@graph/spec/errors";
import * as v from "valibot";
import type { ChatEvent } from "../socket/client.ts";
import type { Caller } from "../socket/listen.ts";
import { within } from "../within.ts";
import type { Address, Mail } from "./mail.ts";
import type { Roster } from "./roster.ts";

const CHECK_MS = 500;
const TAKE_BACK_MS = 2000;
/** A leader's last reply, to `Shutdown`, may be read after the news that it has left. */
const LAST_WORDS_MS = 2000;

const MESSAGE = v.variant("type", [
  v.object({
    type: v.literal("call"),
    id: v.string(),
    command: v.string(),
    args: v.unknown(),
    hasEvents: v.boolean(),
  }),
  v.object({ type: v.literal("cancel"), id: v.string() }),
  v.object({
    type: v.literal("reply"),
    id: v.string(),
    events: v.array(v.looseObject({ type: v.string() })),
    end: v.optional(
      v.object({
        result: v.optional(v.unknown()),
        error: v.optional(v.object({ code: v.string(), message: v.string() })),
      }),
    ),
  }),
]);
type Message<Type> = Extract<v.InferOutput<typeof MESSAGE>, { type: Type }>;

interface Open {
  other: Address;
  /** Since when the other side has been gone. */
  goneAt?: number;
  /** Called if it stays gone. */
  onGone(reason: string): void;
}

export type Serve = (command: string, args: unknown, caller: Caller) => Promise<unknown>;

const unreachable = (host: string, reason: string, outcome: string): GraphError =>
  new GraphError("host-unreachable", `The host "${host}" cannot be reached: ${reason}. ${outcome}`);

/** Commands between leaders. One is carried out at most once, and is not kept for a host that is down. */
export class Calls {
  readonly #mail: Mail;
  readonly #roster: Roster;
  readonly #serve: Serve;
  readonly #made = new Map<string, Open & { hear(reply: Message<"reply">): void }>();
  readonly #served = new Map<string, Open>();
  readonly #sending = new Set<Promise<unknown>>();
  readonly #timer = setInterval(() => this.#check(), CHECK_MS);

  constructor(mail: Mail, roster: Roster, serve: Serve) {
    this.#mail = mail;
    this.#roster = roster;
    this.#serve = serve;
  }

  async call<Result>(host: string, command: string, args: unknown, caller?: Caller): Promise<Result> {
    // It may have started a moment ago.
    if (this.#roster.whyUnreachable(host) && !this.#roster.isCutOff)
      await within(TAKE_BACK_MS, this.#roster.read()).catch(() => {});
    const reason = this.#roster.whyUnreachable(host);
    if (reason) throw unreachable(host, reason, "Nothing was done.");
    const { signal, onEvent } = caller ?? {};
    signal?.throwIfAborted();
    const [id, other] = [crypto.randomUUID(), { host, leader: this.#roster.recordOf(host)?.leader ?? "" }];
    const sent = this.#mail.send(other, { type: "call", id, command, args, hasEvents: Boolean(onEvent) });
    const takeBack = (): Promise<boolean> => sent.then((take) => take()).catch(() => false);
    const cancel = (): Promise<boolean> =>
      takeBack().then(
        (isBack) =>
          isBack ||
          this.#mail.send(other, { type: "cancel", id }).then(
            () => false,
            () => false,
          ),
      );
    let onAbort = (): void => {};
    try {
      return await new Promise<Result>((resolve, reject) => {
        const onGone = async (why: string): Promise<void> => {
          const isBack = await within(TAKE_BACK_MS, cancel());
          reject(
            unreachable(host, why, isBack ? "Nothing was done." : "It may have carried out the command."),
          );
        };
        const hear = ({ events, end }: Message<"reply">): void => {
          for (const event of events) onEvent?.(event as ChatEvent);
          if (end?.error) reject(new GraphError(end.error.code, end.error.message));
          else if (end) resolve(end.result as Result);
        };
        this.#made.set(id, { other, onGone, hear });
        onAbort = () => {
          void cancel();
          reject(new GraphError("run-cancelled", "The turn was stopped."));
        };
        signal?.addEventListener("abort", onAbort);
        sent.catch((error) => (error.code === "too-large" ? reject(error) : onGone(messageOf(error))));
      });
    } finally {
      this.#made.delete(id);
      signal?.removeEventListener("abort", onAbort);
    }
  }

  hear(given: unknown, from: Address): void {
    const { success, output: message } = v.safeParse(MESSAGE, given);
    if (!success) return;
    if (message.type === "reply") this.#made.get(message.id)?.hear(message);
    else if (message.type === "cancel") this.#served.get(message.id)?.onGone("");
    else {
      const answering = this.#answer(message, from).finally(() => this.#sending.delete(answering));
      this.#sending.add(answering);
    }
  }

  /** Lets the last replies leave. */
  async close(): Promise<void> {
    clearInterval(this.#timer);
    for (const { hear } of this.#made.values())
      hear({
        type: "reply",
        id: "",
        events: [],
        end: { error: { code: "closed", message: "The leader has shut down." } },
      });
    await within(TAKE_BACK_MS, Promise.all(this.#sending));
  }

  /** Events that come while one reply is on its way go together in the next. */
  async #answer({ id, command, args, hasEvents }: Message<"call">, other: Address): Promise<void> {
    const hungUp = new AbortController();
    this.#served.set(id, { other, onGone: () => hungUp.abort() });
    let unsent: ChatEvent[] = [];
    let sending: Promise<unknown> = Promise.resolve();
    const flush = (end?: Message<"reply">["end"]): void => {
      sending = sending.then(async () => {
        const events = unsent;
        unsent = [];
        if (!hungUp.signal.aborted) await this.#mail.send(other, { type: "reply", id, events, end });
      });
      sending.catch(() => hungUp.abort());
    };
    const onEvent = (event: ChatEvent): void => {
      if (unsent.push(event) === 1) flush();
    };
    try {
      flush({
        result: await this.#serve(command, args, { signal: hungUp.signal, ...(hasEvents && { onEvent }) }),
      });
    } catch (thrown) {
      const { code, message } = errorInfo(thrown, "invalid-call");
      flush({ error: { code, message } });
    }
    // The caller must not wait for ever for a reply that is lost.
    await sending.catch((error) => this.#tellOfLoss(other, id, error));
    this.#served.delete(id);
  }

  #tellOfLoss(other: Address, id: string, cause: unknown): Promise<unknown> {
    const error = { code: "host-unreachable", message: `The reply could not be sent. ${messageOf(cause)}` };
    return this.#mail.send(other, { type: "reply", id, events: [], end: { error } }).catch(() => {});
  }

  #check(): void {
    for (const calls of [this.#made, this.#served])
      for (const [id, open] of calls) {
        const { host, leader } = open.other;
        const isReplaced = this.#roster.recordOf(host)?.leader !== leader;
        const reason =
          this.#roster.whyUnreachable(host) ?? (isReplaced ? "its leader has restarted" : undefined);
        open.goneAt = reason === undefined ? undefined : (open.goneAt ?? performance.now());
        if (reason === undefined || performance.now() - (open.goneAt ?? 0) < LAST_WORDS_MS) continue;
        calls.delete(id);
        open.onGone(reason);
      }
  }
}
