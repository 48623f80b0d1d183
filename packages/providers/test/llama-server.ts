import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "./calls.ts";

export interface LlamaServer {
  /** For an `openai-compatible` model's `base_url`. */
  baseUrl: string;
  model: string;
  stop(): Promise<void>;
}

/** A hook that calls `startLlamaServer` needs a timeout longer than this. */
export const STARTUP_MS = 90_000;

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "graph-tests");
const SETUP = "Run scripts/serve-model-setup.sh, or set";
const MODELS = { chat: "smollm2-135m-instruct", embedding: "all-minilm-l6-v2" };

/** The program and arguments that serve a real model on a loopback port. */
export function llamaCommand(kind: keyof typeof MODELS, port: number, context = 8192): [string, ...string[]] {
  const model = MODELS[kind];
  const installed = join(CACHE, "llama.cpp", "bin", "llama-server");
  const binary = process.env.LLAMA_SERVER || (existsSync(installed) ? installed : "llama-server");
  const weights = (kind === "chat" && process.env.LLAMA_MODEL) || join(CACHE, `${model}.gguf`);
  if (!existsSync(weights))
    throw new Error(`There is no model at ${weights}. ${SETUP} LLAMA_MODEL to a GGUF file.`);

  // One thread: llama.cpp's workers spin while they wait, which is far slower on a busy machine.
  const settings = { model: weights, alias: model, host: "127.0.0.1", port, "ctx-size": context, threads: 1 };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
  return [binary, ...args, kind === "chat" ? "--jinja" : "--embeddings"];
}

export async function startLlamaServer(
  kind: keyof typeof MODELS = "chat",
  context?: number,
): Promise<LlamaServer> {
  const [model, port] = [MODELS[kind], await freePort()];
  const [binary, ...args] = llamaCommand(kind, port, context);
  // The server takes settings from LLAMA_* variables too.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("LLAMA_")));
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
    problem = `llama-server could not be started (${message}). ${SETUP} LLAMA_SERVER to its path.`;
  });
  const ended = new Promise<void>((resolve) => child.on("close", () => resolve())).then(() => {
    problem ??= `llama-server ended before it was ready:\n${log}`;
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
    if (Date.now() > deadline)
      problem ??= `llama-server was not ready in ${STARTUP_MS / 1000} seconds:\n${log}`;
    if (problem) {
      await stop();
      throw new Error(problem);
    }
    await sleep(100);
  }
  return { baseUrl: `${origin}/v1`, model, stop };
}

function isHealthy(origin: string): Promise<boolean> {
  return fetch(`${origin}/health`, { signal: AbortSignal.timeout(5000) }).then(
    ({ ok }) => ok,
    () => false,
  );
}
