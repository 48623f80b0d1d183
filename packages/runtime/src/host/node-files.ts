import { readdir, readFile, stat } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { didYouMean, GraphError, messageOf } from "@graph/spec/plan";

const EXTENSIONS = [".graph.yaml", ".graph.yml", ".graph.json", ".yaml", ".yml", ".json"];
const MAX_FILE_BYTES = 64 * 1024 * 1024;

async function isFile(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isFile() ?? false;
}

async function readBytes(path: string): Promise<Buffer | undefined> {
  try {
    if ((await stat(path)).size > MAX_FILE_BYTES) throw new Error("it is larger than 64 MB");
    return await readFile(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    throw new GraphError(
      "unreadable-file",
      `Cannot read "${path}": ${code === "EISDIR" ? "it is a folder" : messageOf(error)}.`,
    );
  }
}

export async function readText(path: string): Promise<string | undefined> {
  const bytes = await readBytes(path);
  try {
    return bytes && new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new GraphError("unreadable-file", `"${path}" is not UTF-8 text. Save it with the UTF-8 encoding.`);
  }
}

export async function readBase64(path: string): Promise<string> {
  const bytes = await readBytes(path);
  if (!bytes) throw new GraphError("missing-file", `There is no file "${path}".`);
  return bytes.toString("base64");
}

export const foldersIn = (variable: string): string[] =>
  (process.env[variable] ?? "").split(delimiter).filter(Boolean);

/** A path as it is; else a name, in the working folder, then on GRAPH_PATH, then in `searchPaths`. */
export async function findGraph(name: string, searchPaths: readonly string[]): Promise<string> {
  if (await isFile(name)) return name;
  const isPath = /[/\\]/.test(name);
  const folders = isPath ? [""] : [".", ...foldersIn("GRAPH_PATH"), ...searchPaths];
  const candidates = folders.flatMap((folder) => [
    ...["", ...EXTENSIONS].map((extension) => join(folder, name + extension)),
    // A graph with prompts and code beside it often has a folder of its own name.
    join(folder, name, `${name}.graph.yaml`),
  ]);
  // In the working folder, this is more often the graph's trace or mock script than the graph.
  const last = `${name}.json`;
  for (const path of [...candidates.filter((each) => each !== last), last])
    if (await isFile(path)) return path;
  if (isPath) throw new GraphError("missing-file", `There is no graph file "${name}".`);

  const names = (await Promise.all(folders.map((folder) => graphsIn(folder, name.includes("."))))).flat();
  throw new GraphError(
    "missing-file",
    `There is no graph "${name}" here or on the search path.${didYouMean(name, new Set(names))}`,
  );
}

/** What `findGraph` would find in a folder. */
async function graphsIn(folder: string, withExtensions: boolean): Promise<string[]> {
  const names = (await readdir(folder).catch(() => [])).map(async (entry) => {
    // Only on the search path is any NAME.yaml likely to be a graph.
    const plain = folder === "." ? null : /^([^.]+)\.ya?ml$/.exec(entry);
    const [, name] = /^(.*)\.graph\.(ya?ml|json)$/.exec(entry) ?? plain ?? [];
    if (name !== undefined) return withExtensions ? entry : name;
    return (await isFile(join(folder, entry, `${entry}.graph.yaml`))) ? entry : [];
  });
  return (await Promise.all(names)).flat();
}
