import type { Command } from "commander";
import * as flags from "../flags.ts";
import { type Define, option } from "./define.ts";

export function defineAuthoring(program: Command, define: Define): void {
  const validate = [
    option("--strict", "exit 1 if there is a warning"),
    option("-v, --verbose", "list nodes, edges and loops"),
    ...flags.storeOptions(),
  ];
  define(
    program,
    "validate <graphs...>",
    "check graphs without running them",
    validate,
    () => import("../commands/validate.ts"),
  );

  const test = [
    option("--name <text>", "only the cases with this in their name"),
    option("--coverage", "list the nodes and choices that no test takes"),
    option("--min-coverage <percent>", "the same, and exit 1 below this").argParser(flags.percent),
    option("--junit <file>", "write a JUnit XML report"),
    option("--from-run <id>", "write a test that repeats a stored run").conflicts([
      "name",
      "coverage",
      "minCoverage",
      "junit",
    ]),
    option("--out <file>", "where --from-run writes; - is stdout"),
    ...flags.storeOptions(),
  ];
  define(
    program,
    "test [paths...]",
    "run *.test.yaml files, with no model",
    test,
    () => import("../commands/test.ts"),
  );

  const viz = [
    option("-o, --output <file>", "write to this file; a .md name implies --markdown"),
    option("--trace <file>", "show the path taken in this trace"),
    option("--run <id>", "show the path that this stored run took").conflicts("trace"),
    option("--markdown", "a Markdown page, in place of bare Mermaid"),
    option("--direction <direction>", "which way it flows").choices(["LR", "TB", "RL", "BT"]).default("LR"),
    option("--no-legend", "leave the legend out"),
    ...flags.storeOptions(),
  ];
  define(program, "viz [graph]", "draw a graph or a run in Mermaid", viz, () => import("../commands/viz.ts"));

  const convert = [
    option("-o, --output <file>", "write to this file, in place of stdout"),
    option("--force", "replace files that exist"),
    flags.jsonOption(),
  ];
  define(
    program,
    "convert <graph>",
    "rewrite a graph_looper, Loop Designer or GraphForge file as version 1",
    convert,
    () => import("../commands/convert.ts"),
  );

  const compile = [
    option("--out <folder>", 'where the files go (default: "generated", and for LangGraph ".")'),
    option("--target <target>", "what to write").choices(["ts", "langgraph"]).default("ts"),
    option("--check", "write nothing, and exit with 1 if the files are out of date").conflicts([
      "dryRun",
      "watch",
    ]),
    option("--dry-run", "write nothing, and list what would change").conflicts("watch"),
    option("--watch", "compile again whenever a graph, a child or a prompt file changes"),
    option("--runtime <package>", "the name under which the code imports the runtime"),
    option("--import-extension <extension>", "how the files import each other").choices(["js", "ts"]),
    option("--no-entry", "leave out main.ts"),
    flags.jsonOption(),
  ];
  define(
    program,
    "compile <graphs...>",
    "write graphs as typed TypeScript, or as a LangGraph project",
    compile,
    () => import("../commands/compile.ts"),
  );

  const author = [
    flags.repeatable("--image <file>", "a photo or sketch of the workflow: PNG, JPEG, GIF or WebP"),
    option("-o, --output <file>", "write to this file, in place of stdout"),
    option("--force", "replace the file if it exists"),
    option("--model <provider/model>", "the model that writes it").default("anthropic/claude-opus-5"),
    option("--effort <level>", "how hard the model thinks, such as low or high"),
    option("--attempts <count>", "the most drafts to ask for").argParser(flags.count).default(3),
    option("--mock <file>", 'answer from a script, under the key "author"'),
    option("-q, --quiet", "show no progress"),
    flags.jsonOption(),
  ];
  define(
    program,
    "author [description...]",
    "have a model write a graph from a description or photos",
    author,
    () => import("../commands/author.ts"),
  );

  define(
    program,
    "init [name]",
    "write a starter graph, its mock script and its tests",
    [
      option("--plugin <kind>", "write a publishable package instead")
        .choices(["provider", "tool"])
        .conflicts("format"),
      option("--format <format>", "graphforge: a GraphForge project, in the folder [name]").choices([
        "graph",
        "graphforge",
      ]),
      flags.jsonOption(),
    ],
    () => import("../commands/init.ts"),
  );

  const examples = [option("--copy", "copy the example into the working folder"), flags.jsonOption()];
  define(
    program,
    "examples [name]",
    "list the bundled graphs, or print one",
    examples,
    () => import("../commands/examples.ts"),
  );
}
