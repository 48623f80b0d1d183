import { isDeepStrictEqual } from "node:util";
import type { Runtime } from "@graph/runtime";
import { storedNamespace } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import { messageOf, placesIn, type TextMessage, turnOf } from "../chat/turn.ts";
import { type ChatTurn, isOurs, standInId, Turns } from "../chat/turns.ts";
import { InlineFiles } from "../media/inline.ts";
import { matchAnswers, nothingAsked } from "./answers.ts";
import { audienceOf } from "./audience.ts";
import { messagesWithFiles } from "./files.ts";
import { Presence } from "./presence.ts";
import type { UiMessage } from "./protocol.ts";
import { type Answers, checkId, type Question } from "./request.ts";
import type { Setting } from "./setting.ts";
import { messagesOfTurn } from "./transcript.ts";

export interface Page {
  /** The most turns, which are the latest. Default 100. */
  limit?: number;
  /** Gives the turns before that of this message. */
  before?: string;
}

/** Whoever gave an answer may die before the run has taken it. */
const LONGEST_DELIVERY_MS = 10_000;

const isAlive = ({ status }: ChatTurn): boolean => status === "running" || status === "paused";

/** By runtime and chat, the last request that is starting a turn. */
const starting = new WeakMap<Runtime, Map<string, Promise<unknown>>>();

/** What a page can do with one chat. */
export class Chat {
  readonly #setting: Setting;
  readonly #runtime: Runtime;
  readonly #thread: string;
  readonly #namespace: string;
  readonly #turns: Turns;

  constructor(setting: Setting, id: string) {
    checkId("chat", id);
    const { runtime, graph, namespace = "default" } = setting;
    this.#setting = setting;
    this.#runtime = runtime;
    this.#thread = id;
    this.#namespace = namespace;
    const { store, options } = runtime.engine;
    const name = { namespace: storedNamespace(namespace, options.mock !== undefined), thread: id };
    this.#turns = new Turns(store, name, graph.plan.name);
  }

  /** Gives the run that answers. Requests take turns, or a double click would rewind what its first half began. */
  ask(question: Question): Promise<string> {
    const all = starting.get(this.#runtime) ?? new Map<string, Promise<unknown>>();
    const key = JSON.stringify([this.#namespace, this.#thread]);
    const ask = (): Promise<string> => this.#ask(question);
    const asked = (all.get(key) ?? Promise.resolve()).then(ask, ask);
    starting.set(this.#runtime, all.set(key, asked));
    return asked.finally(() => all.get(key) === asked && all.delete(key));
  }

  /** Gives how many of the run's events the client has seen. */
  async answer(given: Answers): Promise<number> {
    const { host, mayAnswer } = this.#setting;
    const run = await this.#turns.find(given.run);
    if (!run) throw nothingAsked();
    const { id } = run;
    const journal = await this.#runtime.events(id);
    const { waiting } = await this.#runtime.get(id, { upTo: journal.length });
    const audience = audienceOf(await this.#runtime.plan(id), mayAnswer);
    const { answers, seen } = matchAnswers(given, journal, new Set(waiting.map((wait) => wait.id)), audience);
    try {
      if (Object.keys(answers).length > 0) await host.resume(id, { answers });
    } catch (error) {
      // The first answer stands, and the stream tells what came of it.
      if (!GraphError.is(error) || !["already-answered", "wait-closed"].includes(error.code)) throw error;
      // Until the run has taken that one, it looks paused and the stream would ask again. Our others are still to give.
      if (error.code === "already-answered" && (await this.#takesAnswer(id, journal.length)))
        await this.answer(given);
    }
    return seen;
  }

  async #takesAnswer(run: string, after: number): Promise<boolean> {
    const signal = AbortSignal.timeout(LONGEST_DELIVERY_MS);
    for await (const { event } of this.#setting.host.follow(run, { after, until: "end", signal }))
      if (event.event === "answer") return true;
    return false;
  }

  /** The run whose reply a page still has to get, if any. */
  async pending(): Promise<string | undefined> {
    const run = await this.#turns.latest();
    if (!run || isAlive(run)) return run?.id;
    if (!(await new Presence(this.#runtime.engine.store, run.id).isUnread())) return undefined;
    return (await this.#turns.standing()).at(-1)?.id === run.id ? run.id : undefined;
  }

  async stop(): Promise<void> {
    const run = await this.#turns.latest();
    if (run && isAlive(run)) await this.#runtime.cancel(run.id);
  }

  async messages({ limit = 100, before }: Page = {}): Promise<UiMessage[]> {
    await this.#turns.latest();
    const all = await this.#turns.standing();
    const end = before === undefined ? all.length : this.#placeOf(before, all);
    if (end < 0) throw new GraphError("not-found", `The chat has no message "${before}".`);
    const messages: UiMessage[] = [];
    for (const run of all.slice(Math.max(end - limit, 0), end)) {
      if (run.status === "running") await new Presence(this.#runtime.engine.store, run.id).markUnread();
      messages.push(...(await messagesOfTurn(this.#setting, run)));
    }
    return messagesWithFiles(messages, new InlineFiles(this.#runtime, this.#namespace));
  }

  #placeOf(message: string, standing: readonly ChatTurn[]): number {
    const key = this.#turns.idFor(message);
    return standing.findIndex(
      ({ id }) => id === message || standInId(id) === message || this.#turns.keyOf(id) === key,
    );
  }

  async #ask(question: Question): Promise<string> {
    const turns = this.#turns;
    const latest = await turns.latest();
    if (question.kind === "new") {
      const id = turns.idFor(question.id);
      return (await turns.find(id)) ? id : this.#start(id, question);
    }
    const standing = await turns.standing();
    const place = standing.findIndex(({ id }) => turns.keyOf(id) === turns.idFor(question.id));
    const replaced = standing[place];
    if (replaced && (await this.#isRepeat(question, replaced, replaced === standing.at(-1))))
      return replaced.id;
    if (replaced) await this.#rewind(standing.slice(place));
    return this.#start(turns.idFor(question.id, (latest ?? standing.at(-1))?.id), question);
  }

  /** Whether `run` is what this very request began. */
  async #isRepeat(
    { kind, id, message, replaces }: Question,
    run: ChatTurn,
    isLast: boolean,
  ): Promise<boolean> {
    const key = this.#turns.idFor(id);
    if (kind === "regenerate") {
      if (replaces !== undefined && this.#turns.keyOf(replaces) === key) return replaces !== run.id;
      // A request that names no reply is the same each time, so only one that overlaps with its run is a repeat.
      return isLast && run.status === "running" && run.id.startsWith(`${key}-`);
    }
    const [start] = isLast && run.status !== "pruned" ? await this.#runtime.events(run.id) : [];
    if (start?.event !== "run_start") return false;
    const { content, files = [], media } = messageOf(await this.#runtime.plan(run.id), start);
    if (content !== message.content) return false;
    const sent = message.files?.map(({ url }) => url) ?? [];
    if (!media)
      return isDeepStrictEqual(
        files.map(({ url }) => url),
        sent,
      );
    const stored = new InlineFiles(this.#runtime, this.#namespace);
    const given = new Set<string | undefined>();
    for (const each of media) given.add((await stored.read(each))?.data);
    return isDeepStrictEqual(given, new Set(sent.map((url) => url.slice(url.indexOf(",") + 1))));
  }

  async #rewind(runs: readonly ChatTurn[]): Promise<void> {
    for (const { id } of runs.filter(isAlive)) await this.#runtime.cancel(id);
    const { threads } = this.#runtime;
    const options = { namespace: this.#namespace };
    for (const { id } of runs) {
      // Version 1 did not store a turn's run, so such a turn goes by one of its messages.
      const { messages = [] } = isOurs(id) ? {} : await threads.get(this.#thread, options);
      try {
        return await threads.rewind(this.#thread, messages.find(({ run }) => run === id)?.id ?? id, options);
      } catch (error) {
        // This run added nothing to the thread, but a later one may have.
        if (!GraphError.is(error) || error.code !== "unknown-message") throw error;
      }
    }
  }

  async #start(id: string, { id: messageId, message }: Question): Promise<string> {
    const { graph, start } = this.#setting;
    const { input, files } = turnOf(graph.plan, [...(await this.#earlier(messageId)), message]);
    const [thread, namespace] = [this.#thread, this.#namespace];
    await start(input, { id, thread, namespace, messageId, files, idempotent: true, onBusy: "interrupt" });
    return id;
  }

  /** The conversation so far, for a graph that takes it as input and keeps none on its thread. */
  async #earlier(message: string): Promise<TextMessage[]> {
    const { plan } = this.#setting.graph;
    const keepsOwn = plan.state.some(({ scope, reduce }) => scope === "thread" && reduce === "messages");
    if (keepsOwn || placesIn(plan).list === undefined) return [];
    const isKnown = this.#placeOf(message, await this.#turns.standing()) >= 0;
    const messages = await this.messages({ limit: Infinity, before: isKnown ? message : undefined });
    return messages.flatMap(({ role, parts }, at) => {
      const content = parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n\n");
      // A file that has failed its own turn would fail each later one.
      const hasFailed = messages[at + 1]?.metadata?.status === "failed";
      const files = parts.flatMap((part) =>
        part.type === "file" && role === "user" && !hasFailed
          ? { url: part.url, mediaType: part.mediaType }
          : [],
      );
      return content === "" && files.length === 0 ? [] : { role, content, files };
    });
  }
}
