import type { ErrorInfo } from "@graph/spec/errors";
import type { ScriptedAnswer } from "@graph/spec/plan";
import type { Share } from "../budgets/share.ts";
import type { ModelCallEvent, ModelReplyEvent, Sent } from "../events.ts";
import type { ReplyPart } from "../extensions/provider.ts";
import type { Job } from "../jobs/job.ts";
import { mockProvider } from "../mock/provider.ts";
import { refersToMedia } from "./attachments.ts";
import { failureOf } from "./failures.ts";
import { asReply } from "./handoff.ts";
import { hideInQuestion, type Question } from "./outgoing.ts";
import { lowered, type Prepared, prepare } from "./reservation.ts";
import { type Finish, type Received, receive } from "./stream.ts";
import { isCapped, type Target } from "./target.ts";

export interface SendOptions {
  keepsCutText?: boolean;
  /** Its reply is for the runtime: it is not streamed, and takes no answer from a mock script. */
  isAside?: boolean;
  /** What to record of the request, with its reply. */
  describe?(hasOpaque: boolean): Sent | undefined;
}

/** What differs between the kinds of call. All are paced, reserved, admitted, billed and recorded alike. */
export interface Exchange extends SendOptions {
  prepared: Prepared;
  /** Makes one request. `scripted` is the mock script's answer to it. */
  ask(
    opened: ModelCallEvent,
    share: Share | undefined,
    scripted: ScriptedAnswer | undefined,
  ): Promise<Received>;
  /** What is wrong with an answer that ended in this way, if anything. */
  failureOf(finish: Finish, parts: readonly ReplyPart[], limits: Lowering): ErrorInfo | undefined;
  /** Stores what an answer has besides text, and gives what its record says of that. */
  keep?(received: Received): Promise<Pick<ModelReplyEvent, "made" | "job">>;
}

/** How a budget lowered the limit on output, if it did. */
export type Lowering = Pick<ModelCallEvent, "shrunk"> & { advice?: string };

export async function chatExchange(
  job: Job,
  target: Target,
  question: Question,
  options: SendOptions,
): Promise<Exchange> {
  const messages = question.messages.some(refersToMedia)
    ? await (await import("../media/for-models.ts")).withBytes(job, question.messages)
    : question.messages;
  const prepared = await prepare(
    job,
    target,
    hideInQuestion({ ...question, messages }, job.services.environment),
  );
  const { request, maxPrice } = prepared;
  return {
    ...options,
    prepared,
    ask({ shrunk }, share, answer) {
      const whole =
        maxPrice && (share?.name || isCapped(job, "maxCost")) ? { ...request, maxPrice } : request;
      const scripted = answer && asReply(answer, job.visit.node);
      const provider = target.provider ?? mockProvider(job.visit.path, job.services.clock, scripted);
      return receive(job, provider, shrunk ? lowered(whole, shrunk.maxTokens) : whole, options.isAside);
    },
    failureOf: (finish, parts, limits) => failureOf(finish, parts, target.terms, { request, ...limits }),
  };
}
