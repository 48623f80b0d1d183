import type { Graph, Host, HostedRun, Plan, RunOptions, Runtime, Wait } from "@graph/runtime";
import type { Json } from "@graph/spec/json";

export interface ChatSettings {
  /** Keeps one user's chats and memory from another's. Take it from your sign-in, and never from the body. */
  namespace?: string;
  /** Which waits the user is shown and may answer. Default: tools' approvals, and `human` nodes with `public: true`. */
  mayAnswer?(wait: Wait): boolean;
  /** A run that no page has read for this long is cancelled. Default 10. With `Infinity` it always goes on. */
  stopAfterSeconds?: number;
  /** For a host that ends a function with its response, such as `after` in Next.js. `work` lasts as long as the run. */
  waitUntil?(work: Promise<void>): void;
  /** Hears the errors that the user is not told. Default: `console.warn`. */
  onWarning?(message: string): void;
}

/** All that a request to a chat is answered with. */
export interface Setting extends Omit<ChatSettings, "mayAnswer"> {
  /** `plan` is the run's own, which the graph's file may have left behind. */
  mayAnswer?(wait: Wait, plan: Plan): boolean;
  runtime: Runtime;
  host: Host;
  graph: Graph;
  start(input: Json, options: RunOptions): Promise<HostedRun>;
  onWarning(message: string): void;
}
