import { type Command, Option } from "commander";
import type { Define } from "../definitions/define.ts";
import * as flags from "../flags.ts";

/** Each flag of `spawn`, and the agent's key that it sets. */
export const SPAWN_FLAGS: [spelling: string, key: string, kind: "list" | "text" | "number" | "flag"][] = [
  ["-i, --inputs <folders>", "inputs", "list"],
  ["-o, --output <folder>", "output", "list"],
  ["--outputs <folders>", "output", "list"],
  ["-s, --system <folders>", "system", "list"],
  ["-m, --model <model>", "model", "text"],
  ["--graph <graph>", "graph", "text"],
  ["-l, --limit <count>", "history_limit", "number"],
  ["-p, --prompt <text>", "prompt", "text"],
  ["--compression-threshold <number>", "compression.threshold", "number"],
  ["--compression-inverse-prob <number>", "compression.inverse_probability", "number"],
  ["--compression-resummarize-prob <number>", "compression.resummarize_probability", "number"],
  ...named(
    "list",
    "<list>",
    "tools heavy_tools excluded_from_summary allow_paths allow_commands approve_tools",
  ),
  ...named("text", "<text>", "stream_output tool_output compression_db_path system_prompt_mode"),
  ...named("number", "<number>", "context_checkpoint_limit inference_retries inference_retry_delay_ms"),
  ...named(
    "number",
    "<number>",
    "temperature top_p top_k min_p repetition_penalty frequency_penalty presence_penalty max_len",
    "sampling.",
  ),
  ...named("flag", "", "enable_thinking prepend_file_metadata consume_tool_calls realtime_audio allow_shell"),
];

function named(
  kind: (typeof SPAWN_FLAGS)[number][2],
  value: string,
  keys: string,
  under = "",
): typeof SPAWN_FLAGS {
  return keys.split(" ").map((key) => [`--${key.replaceAll("_", "-")} ${value}`.trim(), under + key, kind]);
}

export function defineAgents(program: Command, define: Define): void {
  const agents = program
    .command("agents")
    .description("run agents that watch folders and answer into folders");
  const following = (): Option[] => [
    new Option("-c, --config <file>", "the config of a leader that has to be started (default: config.yaml)"),
    flags.jsonOption(),
  ];
  const leader = [
    new Option("-c, --config <file>", "(default: config.yaml)"),
    new Option("--foreground", "stay in this terminal, and log to it"),
    ...flags.storeOptions(),
  ];
  const spawn = SPAWN_FLAGS.map(([spelling, key, kind]) =>
    kind === "list"
      ? flags.repeatable(spelling, `its ${key}, with commas between`)
      : new Option(spelling, `its ${key}`),
  );
  const quiet = new Option("-q, --quiet", "print only the answer");

  define(
    agents,
    "leader",
    "start the leader, which runs a config's agents",
    leader,
    () => import("../commands/agents/leader.ts"),
  );
  define(
    agents,
    "status",
    "list the leader's agents",
    following(),
    () => import("../commands/agents/status.ts"),
  );
  define(
    agents,
    "run <agent> [message]",
    "give an agent a turn, and print its answer",
    [quiet, ...following()],
    () => import("../commands/agents/run.ts"),
  );
  define(
    agents,
    "stop <agent>",
    "abort an agent's turn",
    following(),
    () => import("../commands/agents/stop.ts"),
  );
  define(
    agents,
    "reload",
    "have the leader read its config again",
    following(),
    () => import("../commands/agents/reload.ts"),
  );
  define(
    agents,
    "spawn <name> [folder]",
    "add an agent, with input, output and system in the folder",
    [...spawn, ...following()],
    () => import("../commands/agents/spawn.ts"),
  );
  define(agents, "shutdown", "stop the leader", following(), () => import("../commands/agents/shutdown.ts"));
  const frontEnd = [
    new Option("--config <file>", "the leader's"),
    new Option("--socket <path>", "the leader's").makeOptionMandatory(),
  ];
  define(
    agents,
    "api <name>",
    "run the http or telegram front end, as the leader does",
    frontEnd,
    () => import("../commands/agents/api.ts"),
  );
}
