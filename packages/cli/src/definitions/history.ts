import type { Command, Option } from "commander";
import * as flags from "../flags.ts";
import { type Define, option } from "./define.ts";

export function defineHistory(runs: Command, define: Define): void {
  const filter = (statuses: string[]): Option[] => [
    option("--status <status>", "only runs with this status").choices(statuses),
    option("--graph <name>", "only runs of this graph"),
    option("--thread <name>", "only runs on this thread"),
    option("--namespace <name>", "only runs in this namespace"),
    ...flags.storeOptions(),
  ];
  const ended = ["ok", "failed", "cancelled"];

  const list = [
    option("--limit <count>", "the most to list").argParser(flags.count).default(50),
    option("--mode <mode>", "only runs in this mode").choices(["real", "mock", "dry"]),
    option("--id <start>", "only runs whose id begins with this"),
    option("--fork-of <id>", "only the forks of this run"),
    option("--since <time>", "only runs begun since then, such as 12h or 2030-01-31").argParser(flags.time),
    option("--until <time>", "only runs begun before then").argParser(flags.time),
    ...filter(["running", "paused", ...ended]),
  ];
  define(runs, "list", "list runs, newest first", list, () => import("../commands/runs/list.ts"));

  const show = [
    option("--at <step>", "the run as it was at this step of its timeline").argParser(flags.count),
    option("--node <node>", "only this node's steps, in full"),
    option("--full", "shorten no prompt or result"),
    ...flags.storeOptions(),
  ];
  define(
    runs,
    "show <id>",
    "show a run's timeline, cost and state",
    show,
    () => import("../commands/runs/show.ts"),
  );

  define(
    runs,
    "cancel <id>",
    "cancel a running or paused run",
    flags.runtimeOptions(),
    () => import("../commands/runs/cancel.ts"),
  );

  const fork = [
    option("--from <node>", "the node to run again, with all that follows it").makeOptionMandatory(),
    option("--graph <graph>", "go on with this graph, in place of the run's own"),
    option("--id <id>", "name the new run"),
    flags.dryRunOption(),
    ...flags.driveOptions(),
  ];
  define(
    runs,
    "fork <id>",
    "run a copy that keeps the earlier results",
    fork,
    () => import("../commands/runs/fork.ts"),
  );

  const prune = [
    option("--older-than <age>", "those that ended this long ago, such as 30d").argParser(flags.age),
    option("--all", "those of any age").conflicts("olderThan"),
    ...filter(ended),
  ];
  define(runs, "prune", "remove runs that have ended", prune, () => import("../commands/runs/prune.ts"));
}
