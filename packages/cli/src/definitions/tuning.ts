import { type Command, InvalidArgumentError } from "commander";
import * as flags from "../flags.ts";
import { type Define, option } from "./define.ts";

const STAGES = ["instructions", "examples", "models"];

function stages(text: string): string[] {
  const named = text.split(",").map((name) => name.trim());
  if (named.every((name) => STAGES.includes(name))) return named;
  throw new InvalidArgumentError(`Give some of ${STAGES.join(", ")}, with commas between them.`);
}

function seed(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number, from 0.");
}

export function defineTune(program: Command, define: Define): void {
  const options = [
    option("--write", "apply the change to the graph's files"),
    option("--only <stages>", `search only some of ${STAGES.join(",")}`).argParser(stages),
    option("--rewriter <model>", "the model that rewrites instructions (default: each node's own)"),
    option("--seed <number>", "divide the rows and choose examples another way").argParser(seed),
    ...flags.storeOptions(),
  ];
  define(
    program,
    "tune <evaluation>",
    "search for better instructions, examples and models",
    options,
    () => import("../commands/tune.ts"),
  );
}
