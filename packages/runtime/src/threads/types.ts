import type { Json, JsonObject } from "@graph/spec/json";

export interface ThreadSummary {
  id: string;
  namespace: string;
  /** The graph of its latest run. */
  graph: string;
  /** When that run began, in milliseconds since the epoch. */
  updatedAt: number;
}

/** A message of a thread's history, with whatever else the graph stored in it. */
export type ThreadMessage = JsonObject & {
  id: string;
  role: string;
  content: Json;
  /** The run that added it, where that is known. */
  run?: string;
  /** On the answer of a turn that did not finish, which has its tool calls in `steps` and no text. */
  status?: "failed" | "cancelled";
  /** On a user's message that no guard let through. Models are not shown it. */
  isWithheld?: true;
  /** On an answer that a guard blocked. Its `content` is what the run gave in its place, or empty. */
  isBlocked?: true;
};

export interface Thread extends ThreadSummary {
  messages: ThreadMessage[];
  /** The `scope: thread` fields, as the next run will find them. */
  state: JsonObject;
  /** The run that has the thread now. What it adds is not yet in `messages` or `state`. */
  run?: { id: string; status: "running" | "paused" };
}

export interface ThreadOptions {
  /** Default `default`. */
  namespace?: string;
  /** The threads of mock runs, which are kept apart. A runtime with a mock script sees no others. */
  mock?: boolean;
}

export interface ThreadsQuery extends ThreadOptions {
  graph?: string;
  /** The last thread of the page before. */
  after?: Pick<ThreadSummary, "id" | "updatedAt">;
  /** Default: all. */
  limit?: number;
}

export interface Threads {
  /** The latest first. */
  list(query?: ThreadsQuery): Promise<ThreadSummary[]>;
  /** With `${NAME}` for each credential. Rejects with `unknown-thread`. */
  get(id: string, options?: ThreadOptions): Promise<Thread>;
  /**
   * Takes back the turn that has this message and all later ones, with their writes to the thread's state. Models are still
   * told of their tool calls. A run's id names its turn too. Rejects with `unknown-thread`, `unknown-message` or `thread-busy`.
   */
  rewind(id: string, messageId: string, options?: ThreadOptions): Promise<void>;
  /** Removes the thread and its runs, after it has cancelled the one in progress. Rejects with `unknown-thread`. */
  delete(id: string, options?: ThreadOptions): Promise<void>;
}
