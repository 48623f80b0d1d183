import { existsSync } from "node:fs";
import { checkOptions, GraphError } from "@graph/spec/errors";
import { join, relative, resolve } from "pathe";
import { type Compiled, compile, defaultOut } from "../compile.ts";
import { MANIFEST_FILE, type ManifestEntry, parseManifest, type TargetName } from "../manifest.ts";
import type { CompileOptions } from "../target.ts";
import { applyEdits } from "../writer/apply.ts";
import { type Change, findEdits } from "../writer/changes.ts";
import { OutputFolder } from "../writer/disk.ts";
import { write } from "../writer/write.ts";
import { type Difference, differences, mentions } from "./differences.ts";
import { checkpointedThreads, isAffected, type StoredThread } from "./threads.ts";

export type { StoredThread };

export interface MigrateOptions extends Pick<CompileOptions, "file" | "read" | "target" | "out"> {
  /** Write the additions. Otherwise nothing is written. */
  apply?: boolean;
  /** The stored threads of the graph with this name. Those in LangGraph's `db_path` are read without it. */
  threads?(graph: string): Promise<StoredThread[]>;
  /** LangGraph's database, in place of the `db_path` under the output folder. */
  checkpoints?: string;
}

export interface Migration {
  out: string;
  changes: (Difference & { threads: Pick<StoredThread, "thread" | "namespace" | "run">[] })[];
  /** The hand-written files that get, or with `apply` got, a stub or a field. */
  additions: Change[];
  /** Whether the generated files were written too, which needs `apply` and a graph that has only grown. */
  isCompiled: boolean;
  /** Hand-written files that this compile stopped using. They are left where they are. */
  unused: string[];
}

/** Compares a graph with what was last compiled from it. */
export async function migrate(text: string, options: MigrateOptions): Promise<Migration> {
  checkOptions("migrate()", options, ["file", "read", "target", "out", "apply", "threads", "checkpoints"]);
  const { file, read, target = "ts", out = defaultOut(target) } = options;
  const folder = new OutputFolder(out);
  const last = lastCompile(folder, file, target);
  const again = { ...last.options, file, read, target, out };
  const extended = await compile(text, { ...again, extend: true });
  const found = differences(last, extended.outline);
  if (options.checkpoints !== undefined && !existsSync(options.checkpoints))
    throw new GraphError("missing-file", `There is no database "${options.checkpoints}". Check the path.`);
  const database = options.checkpoints ?? (last.checkpoints && resolve(out, last.checkpoints));
  const code = handwritten(folder, last, extended);
  const [ours, theirs] = await Promise.all([
    options.threads?.(last.name) ?? [],
    database ? checkpointedThreads(database) : [],
  ]);

  const changes = found.map((difference) => {
    const name = difference.name.slice(difference.name.lastIndexOf("/") + 1);
    const naming = [...code].flatMap(([path, source]) => (mentions(source, name) ? path : []));
    const parts = [...last.state, ...extended.outline.state];
    // A thread between runs has only the fields of its scope.
    const isKept = parts.some((part) => part.name === difference.name && part.scope === "thread");
    const threads = [...ours.filter(({ run }) => isKept || run !== undefined), ...theirs]
      .filter((thread) => isAffected(thread, difference))
      .map(({ fields: _fields, next: _next, ...identity }) => identity);
    return { ...difference, files: [...new Set([...difference.files, ...naming])], threads };
  });

  const edits = findEdits(folder, [extended]).edits.filter(({ kind }) => kind === "stub");
  const isCompiled = options.apply === true && found.every(({ change }) => change === "added");
  if (options.apply && edits.length > 0) applyEdits(out, edits);
  const unused = isCompiled ? (await write([await compile(text, again)])).unused : [];
  const additions = edits.map(({ action, path, kind }) => ({ action, path, kind }));
  return { out, changes, additions, isCompiled, unused };
}

function lastCompile(folder: OutputFolder, file: string, target: TargetName): ManifestEntry {
  const out = folder.root;
  const source = relative(out, file);
  const { graphs } = parseManifest(folder.text(MANIFEST_FILE), join(out, MANIFEST_FILE));
  const entry = graphs.find((graph) => graph.source === source && graph.target === target);
  if (entry) return entry;
  throw new GraphError(
    "invalid-call",
    `"${file}" has not been compiled to ${target} in "${out}", so there is nothing to compare it with. Give the --out and --target of its compile.`,
  );
}

/** The text of the hand-written code that either compile knows, and that is there. */
function handwritten(folder: OutputFolder, last: ManifestEntry, { files }: Compiled): Map<string, string> {
  const known = [...last.state, ...last.nodes].flatMap((part) => part.files);
  const stubs = files.flatMap(({ path, kind }) => (kind === "stub" && /\.(py|ts)$/.test(path) ? path : []));
  const texts = new Map<string, string>();
  for (const path of new Set([...known, ...stubs]))
    if (folder.kind(path) === "file") texts.set(path, folder.text(path) ?? "");
  return texts;
}
