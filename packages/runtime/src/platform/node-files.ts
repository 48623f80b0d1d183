import { readdir, readFile, stat } from "node:fs/promises";
import { basename, delimiter, join } from "node:path";
import { didYouMean, GraphError, messageOf } from "@graph/spec/errors";
import { decodeText } from "@graph/spec/internal/text";
import { isTokenFile } from "./node-token-file.ts";

const EXTENSIONS = [".graph.yaml", ".graph.yml", ".graph.json", ".yaml", ".yml", ".json", ".graph.ts"];
const MAX_TEXT_MB = 16;
const MAX_MEDIA_MB = 20;

async function isFile(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isFile() ?? false;
}

export async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
}

async function readBytes(path: string, megabytes: number): Promise<Buffer | undefined> {
  try {
    const entry = await stat(path);
    // A device may have no end, and a pipe no writer.
    if (!entry.isFile()) throw new Error(`it is ${entry.isDirectory() ? "a folder" : "not a regular file"}`);
    // It would reach a model, and a journal that the server gives out.
    if (isTokenFile(path)) throw new Error("it holds a server's token");
    if (entry.size > megabytes * 2 ** 20) throw new Error(`it is larger than ${megabytes} MB`);
    return await readFile(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    throw new GraphError("unreadable-file", `Cannot read "${path}": ${messageOf(error)}.`);
  }
}

export async function readText(path: string): Promise<string | undefined> {
  const bytes = await readBytes(path, MAX_TEXT_MB);
  return bytes && decodeText(bytes, `"${path}"`);
}

export async function readBase64(path: string): Promise<string> {
  const bytes = await readBytes(path, MAX_MEDIA_MB);
  if (!bytes) throw new GraphError("missing-file", `There is no file "${path}".`);
  return bytes.toString("base64");
}

export const foldersIn = (variable: string): string[] =>
  (process.env[variable] ?? "").split(delimiter).filter(Boolean);

/** A graph with prompts and code beside it often has a folder of its own name. */
const inOwnFolder = (folder: string, name: string): string[] =>
  EXTENSIONS.filter((extension) => extension.startsWith(".graph.")).map((extension) =>
    join(folder, name, basename(name) + extension),
  );

/** A path as it is; else a name, in the working folder, then on GRAPH_PATH, then in `searchPaths`. */
export async function findGraph(name: string, searchPaths: readonly string[]): Promise<string> {
  if (await isFile(name)) return name;
  const isPath = /[/\\]/.test(name);
  const folders = isPath ? [""] : [".", ...foldersIn("GRAPH_PATH"), ...searchPaths];
  const candidates = folders.flatMap((folder) => [
    ...["", ...EXTENSIONS].map((extension) => join(folder, name + extension)),
    ...inOwnFolder(folder, name),
  ]);
  // In the working folder, this is more often the graph's trace or mock script than the graph.
  const last = `${name}.json`;
  for (const path of [...candidates.filter((each) => each !== last), last])
    if (await isFile(path)) return path;
  // Reading it says what it is instead.
  if (isPath && (await stat(name).catch(() => undefined))?.isDirectory() === false) return name;
  if (isPath) throw new GraphError("missing-file", `There is no graph file "${name}".`);

  const names = (await Promise.all(folders.map((folder) => graphsIn(folder, name.includes("."))))).flat();
  const advice =
    didYouMean(name, new Set(names)) ||
    ` The bundled graphs ship with the command line: "graph examples" lists them, and "graph examples NAME --copy" puts one here.`;
  throw new GraphError("missing-file", `There is no graph "${name}" here or on the search path.${advice}`);
}

/** What `findGraph` would find in a folder. */
async function graphsIn(folder: string, withExtensions: boolean): Promise<string[]> {
  const names = (await readdir(folder).catch(() => [])).map(async (entry) => {
    // Only on the search path is any NAME.yaml likely to be a graph.
    const plain = folder === "." ? null : /^([^.]+)\.ya?ml$/.exec(entry);
    const [, name] = /^(.*)\.graph\.(ya?ml|json|ts)$/.exec(entry) ?? plain ?? [];
    if (name !== undefined) return withExtensions ? entry : name;
    return (await Promise.all(inOwnFolder(folder, entry).map(isFile))).includes(true) ? entry : [];
  });
  return (await Promise.all(names)).flat();
}
