import { resolve } from "node:path";
import { checkConfig, GraphError } from "@graph/runtime";
import { Caller } from "./caller.ts";
import { type Excerpt, excerpt } from "./excerpt.ts";
import { readWhole } from "./in-place.ts";
import { type ListArgs, type Listing, list } from "./list.ts";
import { Root } from "./root.ts";
import { type Matches, type SearchArgs, search } from "./search.ts";
import { fileError, textOf } from "./text.ts";
import { type WriteArgs, write } from "./write.ts";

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

/** Each method but the first is the tool of that name. */
export interface Files {
  /** The path with every link resolved, if the tools may use it. It need not exist. */
  locate(path: string): Promise<string>;
  read(args: { path: string; offset?: number }): Promise<Excerpt>;
  list(args: ListArgs, signal?: AbortSignal): Promise<Listing>;
  search(args: SearchArgs, signal?: AbortSignal): Promise<Matches>;
  write(args: WriteArgs): Promise<{ path: string; bytes: number }>;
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
  return filesByCaller(config, dir)(new Caller(new Map()));
}

/** Many runs may share one set of tools, and each has read and written its own things. */
export function filesByCaller(config: FilesConfig, dir: string = "."): (caller: Caller) => Files {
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
  // Paths are located one at a time, so that writes keep the order of their calls.
  let lastLocated: Promise<unknown> = Promise.resolve();

  return (caller) => ({
    locate: (path) => root.locate(path),

    read: ({ path, offset = 0 }) =>
      explained(path, async () => {
        const found = await root.locate(path);
        const see = (bytes: Uint8Array): void => {
          // A later part says nothing of what has become of the earlier ones.
          if (settings.write && (offset === 0 || !caller.hasRead(found))) caller.read(found, bytes);
        };
        const bytes = await readWhole(found, path).catch((error) => {
          // Two callers may each find no file, and each set out to create it.
          if (error.code === "ENOENT") see(new Uint8Array());
          throw error;
        });
        const part = excerpt(await textOf(bytes, path), offset, settings.max_chars);
        see(bytes);
        return part;
      }),

    list: (args, signal) => explained(args.path ?? ".", () => list(root, args, settings.max_results, signal)),

    search: (args, signal) =>
      explained(args.path ?? ".", () => search(root, args, settings.max_results, signal)),

    write: (args) =>
      explained(args.path, async () => {
        if (!settings.write)
          throw new GraphError("read-only", 'These files are read-only. Set "write: true" in the config.');
        const locating = lastLocated.then(() => root.locate(args.path));
        lastLocated = locating.catch(() => {});
        const target = await locating;
        return { path: root.nameOf(target), bytes: await write(target, args, caller) };
      }),
  });
}
