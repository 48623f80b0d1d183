import { type Command, Option } from "commander";
import type { Define } from "../definitions/define.ts";
import * as flags from "../flags.ts";
import { SPAWN_FLAGS } from "./spawn-flags.ts";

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
    new Option("--host <name>", "which of the config's hosts this is (default: the machine's name)").env(
      "GRAPH_HOST",
    ),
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
    "retry <agent> [files...]",
    "try the inputs that are set aside again",
    [new Option("--fresh", "start from the beginning, which repeats what had finished"), ...following()],
    () => import("../commands/agents/retry.ts"),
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
  define(
    agents,
    "answer <agent> <answer>",
    "answer what an agent's turn waits for",
    following(),
    () => import("../commands/agents/answer.ts"),
  );
  const which = [
    new Option("--host <name>", "stop the leader of this host instead"),
    new Option("--all", "stop the leaders of all hosts"),
  ];
  define(
    agents,
    "shutdown",
    "stop the leader",
    [...which, ...following()],
    () => import("../commands/agents/shutdown.ts"),
  );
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
