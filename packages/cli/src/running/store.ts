import { existsSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type Graph, memoryStore, type Store } from "@graph/runtime";
import { makePrivateFolder } from "@graph/runtime/internal";
import { GraphError, messageOf } from "@graph/spec/errors";
import type { Command } from "commander";
import { usageError } from "../errors.ts";
import { DEFAULT_STORE, type RuntimeFlags, type StoreFlags } from "../flags.ts";
import { isUrl } from "./store-address.ts";

export const isKept = ({ store }: StoreFlags): boolean => store !== "memory";

/** The flag and its variable win over the store that a graph's file asks for. A dry run writes nowhere that the file says. */
export function storeFor({ settings }: Graph, command: Command): string {
  const fileDecides =
    command.getOptionValueSource("store") === "default" && !command.getOptionValue("dryRun");
  return (fileDecides && settings?.store) || command.getOptionValue("store");
}

/** With `isShared` the file is made at once, so that the runs which other processes put there are seen. */
export async function openStore(flags: RuntimeFlags): Promise<Store> {
  const { store: path, durability, isShared } = flags;
  if (!isKept(flags)) return memoryStore();
  if (isPostgres(path)) return openPostgres(path);
  checkPath(path);

  const open = async (): Promise<Store> =>
    (await import("@graph/plugin-sqlite")).sqlite(path, { durability });
  if (isShared) makeFolder(dirname(path));
  if (isShared || existsSync(path)) return open();
  return emptyUntilFirstRun(resolve(path), () => {
    makeFolder(dirname(path));
    return open();
  });
}

/** Makes and upgrades nothing. Undefined if there is no such file. */
export async function openStoreToRead(path: string): Promise<Store | undefined> {
  if (!isKept({ store: path })) return undefined;
  if (isPostgres(path))
    return (await import("@graph/plugin-postgres")).postgres(path, { readOnly: true, patienceSeconds: 0 });
  checkPath(path);
  if (!existsSync(path)) return undefined;
  return (await import("@graph/plugin-sqlite")).sqlite(path, { readOnly: true, busyTimeoutMs: 500 });
}

const isPostgres = (path: string): boolean => /^postgres(ql)?:\/\//i.test(path);

function checkPath(path: string): void {
  const advice = 'Give --store a file\'s path, a postgres:// URL, or "memory".';
  // Only the scheme is shown: the rest may hold a password.
  if (isUrl(path)) throw usageError(`There is no store for ${path.split(":")[0]}:// addresses. ${advice}`);
  if (!/^\.?\//.test(path) && /^\s*postgres(ql)?:|(^|[\s;])(host|dbname|password)=/i.test(path))
    throw usageError(
      "That store looks like a PostgreSQL address. Write it as postgres://USER:PASSWORD@HOST/DATABASE.",
    );
  if (path === "") throw usageError(`--store is empty. ${advice}`);
}

/** A wrong address or password shows at once, and not when a server gets its first request. */
async function openPostgres(url: string): Promise<Store> {
  const store = (await import("@graph/plugin-postgres")).postgres(url);
  await store.list({ limit: 0 });
  return store;
}

function makeFolder(folder: string): void {
  const ignoreFile = join(folder, ".gitignore");
  try {
    makePrivateFolder(folder);
    // Any other folder is the user's, and may hold files that belong in git.
    if (basename(folder) === dirname(DEFAULT_STORE) && !existsSync(ignoreFile))
      writeFileSync(ignoreFile, "*\n");
  } catch (error) {
    const advice = 'Give --store another path, or "memory".';
    throw new GraphError(
      "store-unavailable",
      `Cannot make a store in "${folder}": ${messageOf(error)}. ${advice}`,
    );
  }
}

/** The writes that need no stored run. */
type FirstWrite = "create" | "swapRecord" | "reserve";

/** A command that only reads, or a run that is refused, leaves no file behind. */
function emptyUntilFirstRun(file: string, open: () => Promise<Store>): Store {
  const empty: Store = Object.assign(memoryStore(), { file });
  let store = empty;
  let opening: Promise<Store> | undefined;
  const write = async (name: FirstWrite, args: unknown[]): Promise<unknown> => {
    // A server starts runs side by side, and they must share one connection.
    opening ??= open().catch((error) => {
      opening = undefined;
      throw error;
    });
    store = await opening;
    return Reflect.apply(store[name], store, args);
  };
  return new Proxy({} as Store, {
    get(_, name: keyof Store) {
      const member = store[name];
      if (name === "create" || name === "swapRecord" || name === "reserve")
        return (...args: unknown[]) => write(name, args);
      return typeof member === "function" ? member.bind(store) : member;
    },
  });
}
