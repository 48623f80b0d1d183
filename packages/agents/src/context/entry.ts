import type { ToolCall } from "@graph/runtime";

/** One message of a conversation, from a file or from a front end. */
export interface Entry {
  role: "system" | "user" | "assistant" | "tool";
  text: string;
  /** Paths, or `data:` URLs. */
  media?: string[];
  /** The file that its text was read from. */
  path?: string;
  /** What a tool's result answers. */
  call?: ToolCall;
  /** It reaches the model as it is, always. */
  isExempt?: boolean;
  isSkill?: boolean;
  /** When its file was last written. */
  at?: number;
}

/** What a turn answers. */
export interface Conversation {
  /** Tells an agent's folders and each of its chats apart. */
  scope: string;
  /** Instructions besides the agent's own. */
  system: string[];
  history: Entry[];
  /** Whether `history_limit` left older entries out. */
  isCut: boolean;
  /** What has not been answered yet. */
  latest: Entry[];
}

/** Enough to tell how full a context is. */
export const tokensIn = (entries: readonly Pick<Entry, "text">[]): number =>
  entries.reduce((sum, { text }) => sum + Math.ceil(Buffer.byteLength(text) / 4), 0);
