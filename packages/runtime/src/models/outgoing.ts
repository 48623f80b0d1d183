import type { ModelSettings } from "@graph/spec/plan";
import type { Connection, Message, ModelRequest } from "../extensions/provider.ts";
import type { Job } from "../jobs/job.ts";
import type { Environment } from "../secrets/environment.ts";
import { trimMiddle } from "./trim.ts";

// Keeps credentials out of what goes to a model, and out of the text that listeners get from one.

export type Question = Omit<ModelRequest, keyof Connection> & Pick<ModelSettings, "isMaxTokensDefault">;

const MOST_HELD_TOKENS = 4000;

/** An attachment's data and a vendor's opaque blocks are bytes, in which any short text may turn up by chance. */
function hideInMessage(message: Message, environment: Environment): Message {
  const { attachments, parts, ...texts } = message as Message & {
    attachments?: { data?: string }[];
    parts?: { type: string }[];
  };
  const hidden = environment.hide(texts);
  if (hidden === texts && !attachments) return message;
  return {
    ...hidden,
    ...(attachments && {
      attachments: attachments.map((each) => (each.data ? each : environment.hide(each))),
    }),
    ...(parts && { parts: parts.map((part) => (part.type === "opaque" ? part : environment.hide(part))) }),
  } as Message;
}

export function hideInQuestion({ messages, ...rest }: Question, environment: Environment): Question {
  return {
    ...environment.hide(rest),
    messages: messages.map((message) => hideInMessage(message, environment)),
  };
}

/** Half of a credential could not be found once the text is cut. */
export function trimPrompt({ services }: Job, text: string, most: number = Infinity): string {
  return text.length > most ? trimMiddle(services.environment.hide(text), most) : text;
}

/** Passes a reply's tokens on, and holds back those that may be the start of a credential. */
export class TokenRelay {
  readonly #job: Job;
  #kind: "text" | "reasoning" = "text";
  #held: string[] = [];

  constructor(job: Job) {
    this.#job = job;
  }

  add(kind: "text" | "reasoning", text: string): void {
    if (kind !== this.#kind) this.flush();
    this.#kind = kind;
    this.#held.push(text);
    const { secrets } = this.#job.services.environment;
    if (!secrets.mayGoOn(secrets.hide(this.#held.join("")))) this.flush();
    // A reply that keeps ending like the start of one would be read again with each token.
    else if (this.#held.length > MOST_HELD_TOKENS) this.flush();
  }

  flush(): void {
    const whole = this.#held.join("");
    const hidden = this.#job.services.environment.hide(whole);
    for (const text of hidden === whole ? this.#held : [hidden]) this.#job.token(this.#kind, text);
    this.#held = [];
  }
}
