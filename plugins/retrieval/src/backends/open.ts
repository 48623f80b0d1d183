import { resolve } from "node:path";
import { GraphError } from "@graph/runtime";
import type { Backend } from "../backend.ts";
import type { Settings } from "../config.ts";

export const isServer = (index: string): boolean => /^[a-z][\w+]+:\/\//i.test(index);

/** The back end that `index` names. Each is loaded only if it is used. */
export async function openBackend(
  { index, api_key }: Settings,
  collection: string,
  dir: string,
): Promise<Backend> {
  if (!isServer(index))
    return (await import("./sqlite.ts")).sqliteBackend(resolve(dir, index, `${collection}.db`));
  if (/^https?:/i.test(index) && URL.canParse(index))
    return (await import("./qdrant.ts")).qdrantBackend(new URL(index), collection, api_key);
  if (/^postgres(ql)?:/i.test(index) && URL.canParse(index))
    return (await import("./pgvector.ts")).pgvectorBackend(new URL(index), collection, api_key);
  throw new GraphError(
    "invalid-config",
    '"index" must be a folder, a postgres:// URL, or the http(s) URL of a Qdrant server.',
  );
}
