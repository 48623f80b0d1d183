import { canonicalJson, type Json } from "@graph/spec/json";
import type { Sent } from "../../events.ts";
import type { Message } from "../../extensions/provider.ts";
import { fingerprint } from "../../fingerprint.ts";
import type { SendOptions } from "../exchange.ts";
import type { Question } from "../outgoing.ts";
import type { Target } from "../target.ts";
import type { Turn } from "../transcript.ts";
import type { Dialogue } from "./dialogue.ts";
import { tokensIn, tokensOf } from "./estimate.ts";
import { type Fit, type Hide, Shortener, WHOLE } from "./fit.ts";
import { outline, type Returns } from "./outline.ts";

/** A request without its messages. */
export type Frame = Omit<Question, "messages">;

/** One model, and the request that is being made for it. `to` is as in `Sent`. */
export interface Addressed {
  target: Target;
  to: string;
  frame: Frame;
}

/** What comes before the messages. It is the same for a conversation's every request. */
const headOf = ({ system = "", tools, disabledTools = [], output }: Frame): Json =>
  [system, [...tools, ...disabledTools], output ?? null] as unknown as Json;

/** Measures and builds a conversation's requests under a fit. */
export class Composer {
  readonly shortener: Shortener;
  readonly #dialogue: Dialogue;
  readonly #hide: Hide;
  readonly #examples: readonly Message[];
  #headTokens: number | undefined;
  #headHash: string | undefined;

  constructor(dialogue: Dialogue, hide: Hide, examples: readonly Message[] = []) {
    this.#examples = examples;
    this.#dialogue = dialogue;
    this.#hide = hide;
    this.shortener = new Shortener(hide);
  }

  /** The estimate of what never gives way: the system prompt, the examples, the tools, the question and what is pinned. */
  fixed(frame: Frame): number {
    const { question, past } = this.#dialogue;
    return (
      this.#head(frame) +
      tokensOf(question?.messages ?? []) +
      tokensOf(past.pinned?.(past.end)?.messages ?? [])
    );
  }

  size(frame: Frame, fit: Fit): number {
    const turns = this.#dialogue.shown(fit, this.shortener);
    return turns.reduce((sum, { messages }) => sum + tokensOf(messages), this.#head(frame));
  }

  /** `tokens` is the request's estimate, if that is to be recorded. */
  compose(
    { target, to, frame }: Addressed,
    fit: Fit,
    tokens?: number,
  ): { messages: Message[]; describe: SendOptions["describe"] } {
    const { past, own } = this.#dialogue;
    const isUnbound = target.provider?.bindsOpaque?.(target.connection) === false;
    const returns: Returns = (attached, { at }, prefix) => {
      if (attached.prefix) return attached.to === to && (isUnbound || attached.prefix === prefix());
      // An older journal does not say what came before a reply.
      return attached.model === target.name && (isUnbound || (at > past.end && fit === WHOLE));
    };
    const head = (): string => {
      const whole = this.#examples.length > 0 ? [headOf(frame), this.#examples] : headOf(frame);
      this.#headHash ??= fingerprint(canonicalJson(this.#hide(whole as Json)));
      return this.#headHash;
    };
    const offered = new Set([...frame.tools, ...(frame.disabledTools ?? [])].map(({ name }) => name));
    const isForeign = ({ at, messages }: Turn): boolean =>
      past.extent !== undefined &&
      at < past.end &&
      messages.some((each) => each.role === "tool" && !offered.has(each.name));
    const turns = this.#dialogue.shown(fit, this.shortener);
    const { messages, prefix } = outline(turns, { head, returns, isForeign, hide: this.#hide });
    const history = own.length === 0 ? past.extent : undefined;
    const describe = (hasOpaque: boolean): Sent | undefined => {
      const known = {
        ...(tokens !== undefined && { tokens }),
        ...(hasOpaque && { prefix: prefix() }),
        ...(history && { history }),
      };
      return Object.keys(known).length > 0 ? { to, ...known } : undefined;
    };
    return { messages: [...this.#examples, ...messages], describe };
  }

  #head(frame: Frame): number {
    this.#headTokens ??= tokensIn(JSON.stringify(headOf(frame))) + tokensOf(this.#examples);
    return this.#headTokens;
  }
}
