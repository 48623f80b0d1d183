import { Command, Option } from "commander";
import { defineAgents } from "./agents/define.ts";
import { version } from "./assets.ts";
import { EXIT, type ExitCode } from "./exit-code.ts";
import * as flags from "./flags.ts";
import { print } from "./print/streams.ts";

/** Takes the command's arguments, then its flags. */
type Action = (...args: never[]) => Promise<ExitCode>;
export type Define = (
  parent: Command,
  usage: string,
  summary: string,
  options: Option[],
  load: () => Promise<{ default: Action }>,
) => void;

const option = (spelling: string, description: string): Option => new Option(spelling, description);

/** Parses the arguments, and loads and runs the one command that they name. */
export async function execute(args: string[], isJson: boolean): Promise<ExitCode> {
  let code: ExitCode = EXIT.done;
  const define: Define = (parent, usage, summary, options, load) => {
    const command = parent.command(usage).description(summary);
    for (const each of options) command.addOption(each);
    command.action(async (...given) => {
      const [{ default: action }, { loadDotEnv }] = await Promise.all([load(), import("./inputs/dotenv.ts")]);
      await loadDotEnv();
      // The flags were read before .env was.
      for (const each of options) {
        const value = each.envVar && process.env[each.envVar];
        if (value && [undefined, "default"].includes(command.getOptionValueSource(each.attributeName())))
          command.setOptionValueWithSource(each.attributeName(), value, "env");
      }
      code = await action(...(given as never[]));
    });
  };

  if (args[0] === "-V" || args[0] === "--version") print(version());
  else await programOf(define, isJson).parseAsync(args, { from: "user" });
  return code;
}

export function programOf(define: Define, isJson: boolean): Command {
  const program = new Command("graph")
    .description("Runs agent workflows written as YAML graphs.")
    .exitOverride()
    .configureOutput({ outputError: (text, write) => isJson || write(text) })
    .option("-V, --version", "print the version")
    .enablePositionalOptions()
    .addHelpText("after", '\nNew here? Try "graph examples" or "graph init".');
  defineRunning(program, define);
  defineHistory(program.command("runs").description("look at and manage stored runs"), define);
  defineMcp(program, define);
  defineServing(program, define);
  defineAuthoring(program, define);
  defineIngest(program, define);
  defineMigrate(program, define);
  defineAgents(program, define);
  return program;
}

function defineRunning(program: Command, define: Define): void {
  const run = [
    option("-i, --input <text>", "the graph's one required field").conflicts("inputJson"),
    option("--input-file <file>", "the same, from a text file; - is stdin").conflicts("inputJson"),
    option("--input-json <json>", "the whole input"),
    flags.repeatable("--var <name=value>", "set one of the graph's vars"),
    option("--model <provider/model>", "use this model, or alias, for every node"),
    ...flags.loopDesignerOptions(),
    flags.dryRunOption(),
    option("--id <id>", "name the run"),
    option("--thread <name>", "carry thread state over from this thread's last run"),
    option("--state [file]", "keep a graph_looper file's state between runs").preset(flags.DEFAULT_STATE),
    option("--namespace <name>", "keep memory and threads apart from those of other runs"),
    ...flags.driveOptions(),
  ];
  define(
    program,
    "run <graph>",
    "run a graph, given its path or name",
    run,
    () => import("./commands/run.ts"),
  );

  const resume = [
    flags.repeatable("--answer <[wait=]answer>", "a choice, text or JSON"),
    flags.repeatable("--set <field=json>", "write to a state field"),
    option("--thread <name>", "this thread's current run, in place of an id"),
    option("--namespace <name>", "the thread's namespace"),
    option("--dry-run", "refuse unless it is a dry run, which stays one in any case"),
    ...flags.driveOptions(),
  ];
  define(
    program,
    "resume [id]",
    "go on after a pause, a failure or a crash",
    resume,
    () => import("./commands/resume.ts"),
  );

  const worker = [
    ...flags.temporalOptions(),
    option("--slots <count>", "the most nodes and items to work on at once")
      .argParser(flags.count)
      .default(100),
    option("--heartbeat <seconds>", "silence after which its work goes to another (default: 10)").argParser(
      flags.atLeast(2),
    ),
    option("--grace <seconds>", "time for work to finish when it is stopped (default: 10)").argParser(
      flags.atLeast(0),
    ),
    ...flags
      .runtimeOptions()
      .filter(({ long = "" }) => ["--store", "--durability", "--quiet", "--json"].includes(long)),
  ];
  define(program, "worker", "do the work of runs on Temporal", worker, () => import("./commands/worker.ts"));
}

function defineHistory(runs: Command, define: Define): void {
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
    ...filter(["running", "paused", ...ended]),
  ];
  define(runs, "list", "list runs, newest first", list, () => import("./commands/runs/list.ts"));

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
    () => import("./commands/runs/show.ts"),
  );

  define(
    runs,
    "cancel <id>",
    "cancel a running or paused run",
    flags.runtimeOptions(),
    () => import("./commands/runs/cancel.ts"),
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
    () => import("./commands/runs/fork.ts"),
  );

  const prune = [
    option("--older-than <age>", "those that ended this long ago, such as 30d").argParser(flags.age),
    option("--all", "those of any age").conflicts("olderThan"),
    ...filter(ended),
  ];
  define(runs, "prune", "remove runs that have ended", prune, () => import("./commands/runs/prune.ts"));
}

function defineMcp(program: Command, define: Define): void {
  const mcp = [
    option("--http", "serve streamable HTTP, in place of stdio"),
    option("--port <port>", "the port (default: 8001); 0 is any that is free").argParser(flags.port),
    option("--host <address>", "the address (default: 127.0.0.1); any but loopback needs a token"),
    option("--token <token>", "require this bearer token (default: GRAPH_MCP_TOKEN)"),
    flags.repeatable("--allow-host <name>", "accept this name in Host and Origin"),
    option("--wait <seconds>", "give a run's id in place of its result after this long").argParser(
      flags.count,
    ),
    option("--model <provider/model>", "use this model, or alias, for every node"),
    ...flags.loopDesignerOptions(),
    flags.dryRunOption(),
    // Stdout is the protocol's.
    ...flags.runtimeOptions().filter(({ long }) => long !== "--json"),
  ];
  define(program, "mcp <graphs...>", "serve graphs as MCP tools", mcp, () => import("./commands/mcp.ts"));
}

function defineServing(program: Command, define: Define): void {
  const serve = (): Option[] => [
    option("--port <port>", "the port (default: 8000); 0 is any that is free").argParser(flags.port),
    option("--host <address>", "the address (default: 127.0.0.1); any but loopback needs a token"),
    option("--token <token>", "require this bearer token (default: GRAPH_TOKEN)"),
    flags.repeatable("--allow-host <name>", "accept this name in Host and Origin"),
    option("--base-path <path>", "serve under this path, such as /graphs"),
    option("--allow-code", "let requests add commands, modules and the like to graphs"),
    option("--max-runs <count>", "the most runs at work at once (default: 1000)").argParser(flags.count),
    option("--max-body <bytes>", "the largest request body (default: 4194304)").argParser(flags.count),
    option("--model <provider/model>", "use this model, or alias, for every node"),
    ...flags.loopDesignerOptions(),
    ...flags.runtimeOptions().filter(({ long }) => long !== "--json"),
  ];
  define(
    program,
    "serve [dir]",
    "serve a folder of graphs over HTTP",
    serve(),
    () => import("./commands/serve.ts"),
  );
  define(
    program,
    "studio [dir]",
    "design, run and answer graphs in a browser",
    [option("--no-open", "do not open the browser"), ...serve()],
    () => import("./commands/studio.ts"),
  );
}

function defineAuthoring(program: Command, define: Define): void {
  const validate = [
    option("--strict", "exit 1 if there is a warning"),
    option("-v, --verbose", "list nodes, edges and loops"),
    flags.jsonOption(),
  ];
  define(
    program,
    "validate <graphs...>",
    "check graphs without running them",
    validate,
    () => import("./commands/validate.ts"),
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
    () => import("./commands/test.ts"),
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
  define(program, "viz [graph]", "draw a graph or a run in Mermaid", viz, () => import("./commands/viz.ts"));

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
    () => import("./commands/convert.ts"),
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
    () => import("./commands/compile.ts"),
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
    () => import("./commands/author.ts"),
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
    () => import("./commands/init.ts"),
  );

  const examples = [option("--copy", "copy the example into the working folder"), flags.jsonOption()];
  define(
    program,
    "examples [name]",
    "list the bundled graphs, or print one",
    examples,
    () => import("./commands/examples.ts"),
  );
}

function defineIngest(program: Command, define: Define): void {
  const ingest = [
    option("--graph <graph>", "use the settings and sources of this graph's retrieval tool"),
    option("--config <file>", "a GraphForge project's settings (with no sources: configs/config.yaml)"),
    option("--tool <alias>", "which one, if the graph has several"),
    option("--model <provider/model>", "the embedding model; without one, search is by words"),
    option("--index <folder|url>", "a folder for SQLite, or PostgreSQL or Qdrant (default: .graph/index)"),
    option("--collection <name>", "(default: documents)"),
    option("--prune", "also remove what the index holds from other sources"),
    option("--rebuild", "start from an empty index"),
    option("-q, --quiet", "show no progress"),
    flags.jsonOption(),
  ];
  define(
    program,
    "ingest [sources...]",
    "index files, folders and URLs for the retrieval plugin",
    ingest,
    () => import("./commands/ingest.ts"),
  );
}

function defineMigrate(program: Command, define: Define): void {
  const migrate = [
    option("--out <folder>", "as for its compile"),
    option("--target <target>", "as for its compile").choices(["ts", "langgraph"]),
    option("--apply", "write the additions: new stubs and new fields"),
    option("--checkpoints <file>", "LangGraph's database (default: the db_path under --out)"),
    ...flags.storeOptions(),
  ];
  define(
    program,
    "migrate <graph>",
    "list the fields and nodes that have changed since the last compile, and what they affect",
    migrate,
    () => import("./commands/migrate.ts"),
  );
}
