import { lstat } from "node:fs/promises";
import { resolve } from "node:path";
import { checkConfig, GraphError } from "@graph/runtime";
import { type Excerpt, excerpt } from "./excerpt.ts";
import { Root } from "./root.ts";
import { type Matches, type SearchArgs, search } from "./search.ts";
import { fileError, readText } from "./text.ts";
import { walk } from "./walk.ts";
import { replaceFile } from "./write.ts";

export interface FilesConfig {
  /** The folder that no path leaves. */
  root: string;
  /** Whether files may be written. Default false. */
  write?: boolean;
  /** Whether names that start with a dot may be opened. Default false. */
  hidden?: boolean;
  /** The most text that one read gives. Default 20,000. */
  max_chars?: number;
  /** The most entries or matches that one call gives. Default 200. */
  max_results?: number;
}

export interface Listing {
  entries: { path: string; type: "file" | "folder" | "link" | "other"; bytes?: number }[];
  truncated?: true;
}

/** Each method but the first is the tool of that name. */
export interface Files {
  /** The path with every link resolved, if the tools may use it. It need not exist. */
  locate(path: string): Promise<string>;
  read(args: { path: string; offset?: number }): Promise<Excerpt>;
  list(args: { path?: string; recursive?: boolean }, signal?: AbortSignal): Promise<Listing>;
  search(args: SearchArgs, signal?: AbortSignal): Promise<Matches>;
  write(args: { path: string; content: string; append?: boolean }): Promise<{ path: string; bytes: number }>;
}

async function explained<T>(name: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw fileError(error, name);
  }
}

/** `dir` is the folder that a relative root starts from. */
export function openFiles(config: FilesConfig, dir: string = "."): Files {
  const settings = checkConfig<Required<FilesConfig>>(
    "files",
    config,
    {
      root: { type: "string", minLength: 1 },
      write: { type: "boolean", default: false },
      hidden: { type: "boolean", default: false },
      max_chars: { type: "integer", minimum: 100, default: 20_000 },
      max_results: { type: "integer", minimum: 1, default: 200 },
    },
    ["root"],
  );
  const root = new Root(resolve(dir, settings.root), settings.hidden);
  // Writes run one at a time, or of two appends to one file only the later would stay.
  let lastWrite: Promise<unknown> = Promise.resolve();

  return {
    locate: (path) => root.locate(path),

    read: async ({ path, offset = 0 }) =>
      excerpt(await readText(await root.locate(path), path), offset, settings.max_chars),

    list: ({ path = ".", recursive = false }, signal) =>
      explained(path, async () => {
        const entries: Listing["entries"] = [];
        for await (const [found, entry] of walk(await root.locate(path), { deep: recursive, signal })) {
          if (entries.length === settings.max_results) return { entries, truncated: true };
          const name = root.nameOf(found);
          if (entry.isFile()) entries.push({ path: name, type: "file", bytes: (await lstat(found)).size });
          else if (entry.isDirectory()) entries.push({ path: name, type: "folder" });
          else entries.push({ path: name, type: entry.isSymbolicLink() ? "link" : "other" });
        }
        return { entries };
      }),

    search: (args, signal) =>
      explained(args.path ?? ".", () => search(root, args, settings.max_results, signal)),

    write({ path, content, append = false }) {
      const writing = explained(path, async () => {
        if (!settings.write)
          throw new GraphError("read-only", 'These files are read-only. Set "write: true" in the config.');
        await lastWrite;
        const target = await root.locate(path);
        await replaceFile(target, path, content, append);
        return { path: root.nameOf(target), bytes: Buffer.byteLength(content) };
      });
      lastWrite = writing.catch(() => {});
      return writing;
    },
  };
}
