import { basename } from "node:path";
import { realPath } from "./node-real-path.ts";

/** Each has a token of its own: a model that may call MCP tools must not be able to answer approvals through the API. */
const KINDS = ["server", "mcp", "openai"] as const;

export type ListenerKind = (typeof KINDS)[number];

export const tokenFileOf = (kind: ListenerKind): string => `.graph/${kind}.token`;

/** No graph may read one, or an MCP login. It goes by the name alone, since `.graph` may be a link to a folder of another name. */
export function isTokenFile(path: string): boolean {
  const name = basename(realPath(path)).toLowerCase();
  return /^[\da-f]{64}\.login(\.new)?$/.test(name) || KINDS.some((kind) => name === `${kind}.token`);
}
