import { type Diagnostic, type Document, parseDocument, type Read } from "@graph/spec";
import { messageOf } from "@graph/spec/errors";
import { cutPlaceholdersIn, Place } from "@graph/spec/internal";
import { basename, dirname, isAbsolute, join, normalize } from "pathe";
import { isGraphForge } from "../detect.ts";
import type { Agent, Retriever } from "../model.ts";
import { checkStoreName, retrieverOf } from "./config.ts";
import { checkEdges } from "./edges.ts";
import { warnOfUnevenJoins } from "./joins.ts";
import { checkNodes } from "./nodes.ts";
import { checkChains, checkTools, type FileContext } from "./parts.ts";
import { fromRoot, identifierOf, openProject, type Project, Sources } from "./project.ts";
import { FILE, readLeniently } from "./shape.ts";
import { checkState } from "./state.ts";

/** Each reference is a copy in the plan, so files that refer to each other twice over multiply. */
const MOST_CHILDREN = 1000;

/** The file that refers to a child. */
interface Parent {
  node: string;
  /** For its code, within `sourceDir`. */
  folder: string;
  sourceDir: string;
  /** From the root down. */
  files: string[];
  hasMemory: boolean;
}

const stemOf = (file: string): string => basename(file).replace(/\.(ya?ml|json)$/i, "");

/** A child's folder is named after its file. Where two files have one name, each is named after its first node. */
function childFolders(
  nodes: Record<string, { graphRef?: string } | undefined>,
): (reference: string) => string {
  const stem = (reference: string): string => identifierOf(stemOf(reference));
  const firstNodes = new Map<string, string>();
  const counts = new Map<string, number>();
  for (const [node, shape] of Object.entries(nodes)) {
    if (shape?.graphRef === undefined || firstNodes.has(normalize(shape.graphRef))) continue;
    firstNodes.set(normalize(shape.graphRef), identifierOf(node));
    const key = stem(shape.graphRef).toLowerCase();
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return (reference) =>
    counts.get(stem(reference).toLowerCase()) === 1
      ? stem(reference)
      : (firstNodes.get(normalize(reference)) as string);
}

export async function checkFile(
  document: Document,
  read: Read,
): Promise<{ agent?: Agent; diagnostics: Diagnostic[] }> {
  const project = await openProject(document.file, read);
  const agent = await checkAgent(document, project);
  project.models.refuseDefaults();
  // Through JSON, which drops the keys that are undefined.
  return { agent: agent && JSON.parse(JSON.stringify(agent)), diagnostics: project.diagnostics };
}

async function checkAgent(document: Document, project: Project, parent?: Parent): Promise<Agent | undefined> {
  const { diagnostics, config, models } = project;
  diagnostics.push(...cutPlaceholdersIn(document, /\{[\p{L}_][\p{L}\p{N}_]*\}/u));
  const top = Place.top(document, diagnostics);
  const file = readLeniently(FILE, document.value, top, diagnostics);
  if (!file) return undefined;

  const { source_dir: ownDir = ".", memory, stream_mode: streamMode } = file.graph;
  const stem = stemOf(document.file);
  const nested = parent
    ? [parent.folder, parent.node, ownDir].map((name) => join(parent.sourceDir, name))
    : [];
  const sourceDirs = [...nested, normalize(ownDir)];
  const sourceDir = sourceDirs[0] as string;
  project.sourceDir ??= sourceDir;
  const sources = new Sources(project, document.file, sourceDirs);
  const reading: FileContext = { value: document.value, file, top, sources, config, models };
  models.notice(document.value);
  const hasMemory = parent?.hasMemory ?? memory !== undefined;
  const files = [...(parent?.files ?? []), normalize(document.file)];

  const state = await checkState(file, top, sources);
  const folderOf = childFolders(file.nodes ?? {});
  const declared = await checkNodes(reading, state, (reference, node, place) =>
    readChild(reference, place, project, { node, folder: folderOf(reference), sourceDir, files, hasMemory }),
  );
  const nodes = new Map(declared.map((node) => [node.name, node]));
  const edges = await checkEdges(reading, state, nodes);
  warnOfUnevenJoins(edges, top);
  checkStoreName(file.retriever?.provider, top.at("retriever", "provider"));
  const pausing = [...nodes.values()].find((node) => node.interruptBefore || node.interruptAfter);
  if (pausing && !hasMemory) {
    const message = `The graph pauses at "${pausing.name}" and has no "memory". Graph can resume it, and LangGraph cannot.`;
    top.at("graph").warning("missing-memory", message, { key: true });
  }
  if (memory?.type === "sqlite" && memory.db_path?.includes("://")) {
    const message = `"db_path" is read as a file's path, not as a URL. For a database server, pass --store.`;
    top.at("graph", "memory", "db_path").warning("invalid-value", message);
  }

  const embedding = (): Retriever["embedding"] =>
    models.choose(
      "embedding",
      { name: file.retriever?.embedding_model },
      undefined,
      top.at(file.retriever ? "retriever" : "graph"),
      "embedding_model",
    );

  return {
    name: file.name ?? stem,
    description: file.description,
    file: fromRoot(project, document.file),
    projectRoot: fromRoot(project, project.root),
    sourceDir,
    state,
    memory:
      memory &&
      (memory.type === "sqlite"
        ? { type: "sqlite", dbPath: memory.db_path ?? ".checkpoints/agent.db" }
        : { type: "in_memory" }),
    streamMode,
    nodes: [...nodes.values()],
    chains: await checkChains(reading),
    tools: await checkTools(reading),
    edges,
    retriever:
      file.retriever || config.vectorStore
        ? retrieverOf(file.retriever ?? {}, config, embedding())
        : undefined,
    config,
  };
}

async function readChild(
  reference: string,
  place: Place,
  project: Project,
  parent: Parent,
): Promise<Agent | undefined> {
  const path = isAbsolute(reference) ? normalize(reference) : join(dirname(place.file), reference);
  const refuse = (code: string, message: string): undefined => void place.error(code, message);
  if (parent.files.includes(path))
    return refuse(
      "unbounded-loop",
      `"${reference}" includes itself: ${[...parent.files, path].join(" -> ")}.`,
    );
  if (++project.children > MOST_CHILDREN)
    return refuse(
      "too-large",
      `The graph has more than ${MOST_CHILDREN} sub-agents, counting each reference.`,
    );

  let text: string | undefined;
  try {
    text = await project.read(path);
  } catch (error) {
    return refuse("missing-file", messageOf(error));
  }
  if (text === undefined)
    return refuse(
      "missing-file",
      `There is no file "${reference}". A graphRef is relative to the file that has it.`,
    );
  const { document, diagnostics } = parseDocument(text, path);
  project.diagnostics.push(...diagnostics);
  if (document && !isGraphForge(document.value))
    return refuse("unknown-format", `"${reference}" is not a GraphForge file.`);
  return document && checkAgent(document, project, parent);
}
