import { spawn } from "node:child_process";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export interface ModelServer {
  /** For an `openai-compatible` model's `base_url`. */
  baseUrl: string;
  stop(): Promise<void>;
}

/** A hook that starts a model's server needs a timeout longer than this. */
export const STARTUP_MS = 90_000;

export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "graph-tests");

/** Starts a program that serves on a loopback port, and waits until its `/health` answers. */
export async function startModelServer(
  [binary, ...args]: [string, ...string[]],
  port: number,
  advice: string,
  env = process.env,
): Promise<ModelServer> {
  const name = basename(binary);
  const child = spawn(binary, args, {
    env,
    stdio: ["ignore", "ignore", "pipe"],
  });

  let log = "";
  let problem: string | undefined;
  child.stderr.on("data", (data) => {
    log = (log + data).slice(-2000);
  });
  child.on("error", ({ message }) => {
    problem = `${name} could not be started (${message}). ${advice}`;
  });
  const ended = new Promise<void>((resolve) => child.on("close", () => resolve())).then(() => {
    problem ??= `${name} ended before it was ready:\n${log}`;
  });
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);

  async function stop(): Promise<void> {
    process.off("exit", kill);
    kill();
    await ended;
  }

  const origin = `http://127.0.0.1:${port}`;
  const deadline = Date.now() + STARTUP_MS;
  while (!(await isHealthy(origin))) {
    if (Date.now() > deadline) problem ??= `${name} was not ready in ${STARTUP_MS / 1000} seconds:\n${log}`;
    if (problem) {
      await stop();
      throw new Error(problem);
    }
    await sleep(100);
  }
  return { baseUrl: `${origin}/v1`, stop };
}

function isHealthy(origin: string): Promise<boolean> {
  return fetch(`${origin}/health`, { signal: AbortSignal.timeout(5000) }).then(
    ({ ok }) => ok,
    () => false,
  );
}
