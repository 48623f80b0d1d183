import type { Command } from "commander";
import * as flags from "../flags.ts";
import { type Define, option } from "./define.ts";

export function defineEval(program: Command, define: Define): void {
  const options = [
    option("--no-cache", "neither use nor keep the models' earlier replies"),
    option("--junit <file>", "write a JUnit XML report"),
    option("--markdown [file]", "write the report as Markdown; with no file, to stdout"),
    option("--add-run <id>", "add a stored run's input to the data, to be labelled").conflicts([
      "cache",
      "junit",
      "markdown",
    ]),
    option("-q, --quiet", "show no progress"),
    ...flags.storeOptions(),
  ];
  define(
    program,
    "eval [paths...]",
    "score graphs on data, as *.eval.yaml files say",
    options,
    () => import("../commands/eval.ts"),
  );
}
