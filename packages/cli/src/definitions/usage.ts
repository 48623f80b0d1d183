import type { Command } from "commander";
import * as flags from "../flags.ts";
import { type Define, option } from "./define.ts";

export function defineUsage(program: Command, define: Define): void {
  const usage = [
    option("--by <groups>", "any of day, graph, model and namespace, with commas (default: day)"),
    option("--since <day>", "the first day in UTC, such as 30d or 2030-01-31"),
    option("--until <day>", "the last day, which is included"),
    option("--namespace <name>", "only this namespace"),
    option("--csv", "print CSV").conflicts("json"),
    ...flags.storeOptions(),
  ];
  define(program, "usage", "sum model calls, tokens and cost", usage, () => import("../commands/usage.ts"));
}

export function defineErase(program: Command, define: Define): void {
  const erase = [
    option(
      "--namespace <name>",
      'whose data to erase; runs that name none are in "default"',
    ).makeOptionMandatory(),
    option("--thread <name>", "only this thread, with what its runs wrote to memory"),
    ...flags.storeOptions(),
    ...flags.temporalOptions().filter(({ long }) => long !== "--task-queue"),
  ];
  define(
    program,
    "erase",
    "remove a namespace's runs, threads, memory and media for good",
    erase,
    () => import("../commands/erase.ts"),
  );
}
