import type { Media } from "@graph/runtime";

export interface ChatMessage {
  /** `developer` comes as `system`. */
  role: "system" | "user" | "assistant" | "tool";
  /** Its text parts, joined. */
  content: string;
  /** Its other parts, such as `image_url`, as they were sent. */
  attachments: readonly { type: string }[];
}

export interface ChatRequest {
  model: string;
  messages: readonly ChatMessage[];
  stream: boolean;
  user?: string;
  /** What `namespaceFor` gave. Absent for the operator. */
  namespace?: string;
  metadata: Readonly<Record<string, string>>;
  /** Aborted if the client hangs up. */
  signal: AbortSignal;
}

export type ReplyChunk =
  | { type: "text" | "reasoning"; text: string }
  /** A file of the answer. `data` is base64, for a picture or a sound that is to be in the reply itself. */
  | { type: "media"; media: Media; data?: string }
  /** The last. `isCut` says that the answer ends at a limit of tokens. */
  | { type: "usage"; inputTokens: number; outputTokens: number; isCut?: boolean };

export interface Reply {
  /** Goes into the completion's id and the `X-Run-Id` header. */
  id: string;
  chunks: AsyncIterable<ReplyChunk>;
}

/** What stands behind the endpoint. A `GraphError` from any part of it reaches the client as an OpenAI error. */
export interface ModelSource {
  /** `createdAt` is in milliseconds since the epoch. */
  list(): Promise<readonly { id: string; createdAt?: number; owner?: string }[]>;
  /** Undefined if there is no such model. */
  reply(request: ChatRequest): Promise<Reply | undefined>;
}
