import { spawn } from "node:child_process";
import { existsSync, openSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ask, type LeaderStatus, socketPath } from "@graph/agents/client";
import { realPath } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import { hasCode } from "../errors.ts";
import type { JsonFlag } from "../flags.ts";
import { note } from "../print/streams.ts";

export interface FollowerFlags extends JsonFlag {
  config?: string;
}

export const NO_LEADER = "No leader is present.";
const POLL_MS = 50;

/** This same command, to be run again. */
export const graphCommand = (...args: string[]): string[] => [
  process.execPath,
  ...process.execArgv,
  process.argv[1] as string,
  ...args,
];

export const tell = <Result>(command: string | object): Promise<Result> => ask(socketPath(), command);

/** Undefined if there is no leader. */
export const tryToTell = <Result>(command: string | object): Promise<Result | undefined> =>
  tell<Result>(command).catch((error) => (hasCode(error, "no-leader") ? undefined : Promise.reject(error)));

/** The status of this machine's leader alone, which waits for no other host. */
export const leaderHere = (): Promise<LeaderStatus | undefined> => tryToTell({ Status: { here: true } });

export const tokenHint = (file: string): string =>
  `Clients of its HTTP port send the token in ${file} as their API key.`;

/** Starts a leader that outlives this command. */
export async function startInBackground(given: string | undefined): Promise<LeaderStatus> {
  const { path, warnings } = await (await import("@graph/agents")).loadConfig(given);
  for (const warning of warnings) note(warning, "yellow");
  const log = join(dirname(socketPath()), "leader.log");
  const [program = "", ...rest] = graphCommand("agents", "leader", "--foreground", "--config", path);
  const file = openSync(log, "a", 0o600);
  const from = readFileSync(log).length;
  const child = spawn(program, rest, { detached: true, stdio: ["ignore", file, file] });
  child.unref();
  for (;;) {
    const hasEnded = child.exitCode !== null || child.signalCode !== null;
    // Of two that start at once, one wins, and serves both.
    if (hasEnded) await sleep(20 * POLL_MS);
    const status = await leaderHere();
    if (status) {
      note(`The leader is running as process ${status.pid}. Its log is ${log}.`);
      if (status.tokenFile) note(tokenHint(status.tokenFile));
      for (const { name, sources = [] } of status.agents)
        for (const { name: source, problem } of sources)
          if (problem) note(`${name}: Source ${source}: ${problem}`, "yellow");
      return status;
    }
    if (hasEnded)
      throw new GraphError(
        "leader-failed",
        `The leader could not start.\n${readFileSync(log).subarray(from).toString().trim()}`,
      );
    await sleep(POLL_MS);
  }
}

/** A command for one config must not reach the agents of another. */
export async function checkLeader({ config }: FollowerFlags): Promise<void> {
  // As in AgentGraph, the variable wins over the flag.
  if (config === undefined || existsSync(process.env.AGENTGRAPH_CONFIG ?? "")) return;
  const running = await leaderHere();
  if (!running || realPath(resolve(config)) === realPath(running.config)) return;
  throw new GraphError(
    "leader-exists",
    `The leader runs ${running.config}, and not ${config}. Leave out --config, or set XDG_RUNTIME_DIR to that of the other leader.`,
  );
}

export async function needLeader({ config }: FollowerFlags): Promise<void> {
  await checkLeader({ config });
  if (!(await leaderHere())) await startInBackground(config);
}
