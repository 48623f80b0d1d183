import type { Command } from "commander";
import * as flags from "../flags.ts";
import { type Define, option } from "./define.ts";

export function defineRunning(program: Command, define: Define): void {
  const run = [
    option("-i, --input <text>", "the graph's one required field; for media, a path").conflicts("inputJson"),
    option("--input-file <file>", "the same, from a file; - is stdin").conflicts("inputJson"),
    option("--input-json <json>", "the whole input"),
    flags.repeatable("--var <name=value>", "set one of the graph's vars"),
    option("--model <provider/model>", "use this model, or alias, for every node"),
    ...flags.loopDesignerOptions(),
    flags.dryRunOption(),
    option("--id <id>", "name the run"),
    option("--idempotent", "if a run has that --id already, give its result and start nothing"),
    option("--thread <name>", "carry thread state over from this thread's last run"),
    option("--on-busy <action>", "if another run has the thread (default: reject)").choices([
      "reject",
      "queue",
      "interrupt",
    ]),
    option("--state [file]", "keep a graph_looper file's state between runs").preset(flags.DEFAULT_STATE),
    option("--namespace <name>", "keep memory and threads apart from those of other runs"),
    ...flags.driveOptions(),
  ];
  define(
    program,
    "run <graph>",
    "run a graph, given its path or name",
    run,
    () => import("../commands/run.ts"),
  );

  const resume = [
    flags.repeatable("--answer <[wait=]answer>", "a choice, text or JSON"),
    flags.repeatable("--set <field=json>", "write to a state field"),
    option("--thread <name>", "this thread's current run, in place of an id"),
    option("--namespace <name>", "the thread's namespace"),
    option("--graph <graph>", "the *.graph.ts that has the code of a run which a program began"),
    option("--dry-run", "refuse unless it is a dry run, which stays one in any case"),
    ...flags.driveOptions(),
  ];
  define(
    program,
    "resume [id]",
    "go on after a pause, a failure or a crash",
    resume,
    () => import("../commands/resume.ts"),
  );

  const send = [
    option("--data-file <file>", "the data, from a JSON file; - is stdin"),
    option("--key <key>", "of the signals with this name and key, only the first counts"),
    option("--no-resume", "only store the signal, even if no other process goes on with the run"),
    ...flags.driveOptions(),
  ];
  define(
    program,
    "send <id> <name> [json]",
    "send a signal to a run",
    send,
    () => import("../commands/send.ts"),
  );

  const probe = [
    option("--graph <graph>", "the graph that has the model as an alias"),
    option("--base-url <url>", "where the server is"),
    option("--api-key-env <name>", "the variable that holds the key"),
    option("--max-cost <usd>", "the most to spend (default: 0.25)").argParser(flags.atLeast(0)),
    option("--timeout <seconds>", "how long each try may take").argParser(flags.atLeast(0.1)).default(120),
    flags.jsonOption(),
  ];
  define(
    program,
    "probe <model>",
    "try what a real model can do, for a few cents, and find the settings that it needs",
    probe,
    () => import("../commands/probe.ts"),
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
  define(program, "worker", "do the work of runs on Temporal", worker, () => import("../commands/worker.ts"));
}
