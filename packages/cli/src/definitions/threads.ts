import type { Command, Option } from "commander";
import * as flags from "../flags.ts";
import { type Define, option } from "./define.ts";

export function defineThreads(threads: Command, define: Define): void {
  const place = (): Option[] => [
    option("--namespace <name>", "the namespace, if it is not the default one"),
    option("--mock", "the threads of mock runs, which are kept apart"),
    ...flags.storeOptions(),
  ];
  const list = [
    option("--limit <count>", "the most to list").argParser(flags.count).default(50),
    option("--graph <name>", "only threads whose latest run is of this graph"),
    ...place(),
  ];
  define(
    threads,
    "list",
    "list threads, the latest first",
    list,
    () => import("../commands/threads/list.ts"),
  );
  define(
    threads,
    "show <id>",
    "show a thread's messages and state",
    [option("--full", "shorten no tool call"), ...place()],
    () => import("../commands/threads/show.ts"),
  );
  threads.commands.at(-1)?.alias("get");
  define(
    threads,
    "rewind <id> <message>",
    "take back the turn that has this message, and all later ones",
    place(),
    () => import("../commands/threads/rewind.ts"),
  );
  define(
    threads,
    "delete <id>",
    "delete a thread and its runs",
    place(),
    () => import("../commands/threads/delete.ts"),
  );
}
