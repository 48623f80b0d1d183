import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { GraphError } from "@graph/spec/errors";
import { plainText } from "@graph/spec/internal/text";
import { join } from "pathe";
import type { Compiled } from "../compile.ts";
import { GENERATED_MARK, type OutputFile } from "../file.ts";
import { caseFolded, staysInside } from "../file-paths.ts";
import { MANIFEST_FILE, type Manifest, type ManifestEntry, parseManifest } from "../manifest.ts";
import { kindOf, type OutputFolder } from "./disk.ts";
import { refuseSwappedFiles } from "./owners.ts";

export interface Change {
  action: "create" | "update" | "remove";
  /** From the output folder. */
  path: string;
  kind: OutputFile["kind"];
}

/** Without `content`, a removal. */
export type Edit = Change & { content?: string };

const HEAD_LENGTH = 400;

const hashOf = (text: string): string => createHash("sha256").update(plainText(text)).digest("hex");
const keyOf = ({ source, target }: Compiled | ManifestEntry): string => `${source} ${target}`;
const filesOf = ({ state, nodes }: ManifestEntry): string[] =>
  [...state, ...nodes].flatMap(({ files }) => files);

function entryOf({ source, target, outline, files }: Compiled): ManifestEntry {
  const generated = files.filter(({ kind }) => kind === "generated");
  const hashes = Object.fromEntries(generated.map(({ path, content }) => [path, hashOf(content)]));
  return JSON.parse(JSON.stringify({ source, target, ...outline, generated: hashes }));
}

/** Works out all that would change, and refuses before anything has. */
export function findEdits(
  folder: OutputFolder,
  compiled: readonly Compiled[],
): { edits: Edit[]; unused: string[] } {
  const stored = folder.text(MANIFEST_FILE);
  const before = parseManifest(stored, join(folder.root, MANIFEST_FILE));
  const fresh = new Map(compiled.map((each) => [keyOf(each), each]));
  const others: ManifestEntry[] = [];
  for (const entry of before.graphs) {
    // What came from a file that has since been moved or deleted is no longer needed.
    if (!fresh.has(keyOf(entry)) && kindOf(join(folder.root, entry.source)) !== "absent") others.push(entry);
  }
  for (const entry of before.graphs) refuseSwappedFiles(entry, fresh.get(keyOf(entry))?.outline, folder);
  const files = filesByPath([...fresh.values()], others, folder);
  const graphs = [...others, ...[...fresh.values()].map(entryOf)].sort((a, b) =>
    keyOf(a) < keyOf(b) ? -1 : 1,
  );
  const after: Manifest = { version: before.version, graphs };

  const earlier = new Map(before.graphs.flatMap(({ generated }) => Object.entries(generated)));
  const needed = new Set([...graphs.flatMap(({ generated }) => Object.keys(generated)), ...files.keys()]);
  const edits: Edit[] = [];
  const inUse = new Set([...graphs.flatMap(filesOf), ...needed]);
  const unused = new Set(before.graphs.flatMap(filesOf).filter((path) => !inUse.has(path)));
  for (const [path, hash] of earlier) {
    if (needed.has(path) || !staysInside(path) || folder.obstacle(path)) continue;
    const text = folder.text(path);
    // A generated file that someone has edited is kept, and reported as unused.
    if (text !== undefined && hashOf(text) === hash)
      edits.push({ action: "remove", path, kind: "generated" });
    else unused.add(path);
  }
  for (const file of files.values()) edits.push(...editOf(file, folder, earlier.has(file.path)));
  // Compared by value, so that a formatter may lay the manifest out as it likes.
  if (!isDeepStrictEqual(before, after)) {
    const content = `${JSON.stringify(after, null, 2)}\n`;
    edits.push(...editOf({ path: MANIFEST_FILE, kind: "generated", content }, folder, true));
  }

  const left: string[] = [];
  for (const path of unused) if (staysInside(path) && folder.kind(path) === "file") left.push(path);
  return { edits, unused: left };
}

/** The files by their paths. Graphs may share a stub, or a generated file on which they agree. */
function filesByPath(
  compiled: Compiled[],
  others: ManifestEntry[],
  { root }: OutputFolder,
): Map<string, OutputFile> {
  const owners = new Map<string, { source: string; hash?: string }>();
  for (const { source, generated } of others)
    for (const [path, hash] of Object.entries(generated)) owners.set(caseFolded(path), { source, hash });
  const claimed = new Map<string, OutputFile>();
  for (const { source, files } of compiled) {
    for (const file of files) {
      const hash = file.kind === "generated" ? hashOf(file.content) : undefined;
      const owner = owners.get(caseFolded(file.path));
      if (owner && owner.hash !== hash) {
        const [first, second, path] = [owner.source, source, file.path].map((each) => join(root, each));
        throw new GraphError(
          "file-exists",
          `"${first}" and "${second}" both compile to "${path}". Give one another name or another output folder.`,
        );
      }
      owners.set(caseFolded(file.path), { source, hash });
      if (!claimed.has(file.path)) claimed.set(file.path, file);
    }
  }
  return claimed;
}

function editOf(file: OutputFile, folder: OutputFolder, isOurs: boolean): Edit[] {
  const { path, kind, content } = file;
  const found = folder.kind(path);
  if (kind === "stub" && !file.revises && (found === "file" || found === "link")) return [];
  const obstacle = staysInside(path) ? folder.obstacle(path) : "it is outside the output folder";
  const shown = join(folder.root, path);
  if (obstacle) throw new GraphError("unwritable-file", `Cannot write "${shown}": ${obstacle}.`);
  const text = folder.text(path);
  if (text === undefined) return [{ action: "create", ...file }];
  if (text === plainText(content)) return [];
  // An empty file has nothing to lose, and may be an `__init__.py` from before its package had anything to list.
  if (isOurs || file.revises || text === "" || text.slice(0, HEAD_LENGTH).includes(GENERATED_MARK))
    return [{ action: "update", ...file }];
  throw new GraphError(
    "file-exists",
    `"${shown}" is in the way, and graph compile did not write it. Move it, or choose another output folder.`,
  );
}
