import { GraphError } from "@graph/spec/errors";
import { isList, isObject, type Json } from "@graph/spec/json";

/** It is JSON, and has no extension so that formatters leave it alone. */
export const MANIFEST_FILE = ".graph-manifest";
const MANIFEST_VERSION = 1;

export type TargetName = "ts" | "langgraph";

/** What was last compiled into an output folder. Its paths are from that folder, with forward slashes. */
export interface Manifest {
  version: typeof MANIFEST_VERSION;
  graphs: ManifestEntry[];
}

/** `source` and `target` together identify it. */
export interface ManifestEntry extends Outline {
  source: string;
  target: TargetName;
  /** The SHA-256 of each generated file, by its path. */
  generated: Record<string, string>;
}

/** The parts of a graph that hand-written code and stored threads depend on. */
export interface Outline {
  name: string;
  state: Part[];
  nodes: Part[];
  /** For LangGraph, the `db_path` of its threads. */
  checkpoints?: string;
  /** For TypeScript, the options that differ from their defaults. A migration compiles with them. */
  options?: { runtime?: string; importExtension?: "js" | "ts"; entry?: boolean };
}

export interface Part {
  /** One of a child has the child node's path before it, as in `review/lint`. */
  name: string;
  /** A field's type in the target's language, or a node's kind. */
  type: string;
  /** Of a field: its reducer. */
  reduce?: string;
  /** Of a field: whether a thread keeps it. */
  scope?: "run" | "thread";
  /** Of a node: the type of its result, where the target knows it. */
  result?: string;
  /** Its hand-written files, stubs or not. A node's include its routers. */
  files: string[];
}

const isEntry = (entry: Json): boolean =>
  isObject(entry) &&
  [entry.source, entry.target, entry.name].every((text) => typeof text === "string") &&
  isObject(entry.generated) &&
  [entry.state, entry.nodes].every(
    (parts) => isList(parts) && parts.every((part) => isObject(part) && isList(part.files)),
  );

/** Without a text, nothing has been compiled yet. `file` is for messages. */
export function parseManifest(text: string | undefined, file = MANIFEST_FILE): Manifest {
  if (text === undefined) return { version: MANIFEST_VERSION, graphs: [] };
  let value: Json = null;
  try {
    value = JSON.parse(text);
  } catch {
    // Reported below, like any other damage.
  }
  if (isObject(value) && typeof value.version === "number" && value.version > MANIFEST_VERSION) {
    throw new GraphError(
      "newer-version",
      `"${file}" has version ${value.version}, and this compiler reads ${MANIFEST_VERSION}. Upgrade Graph.`,
    );
  }
  if (isObject(value) && isList(value.graphs) && value.graphs.every(isEntry))
    return value as unknown as Manifest;
  throw new GraphError(
    "invalid-manifest",
    `"${file}" is damaged, perhaps by a merge. Restore it, or delete it and compile again.`,
  );
}
