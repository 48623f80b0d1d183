import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { RunResult, Runtime } from "@graph/runtime";
import { onTestFinished } from "vitest";

/** One piece of work that a handler, a tool or the model began. */
export interface Effect {
  name: string;
  /** `run name visit item`, or for the model `prompt#turn`. */
  label: string;
  key: string;
}

interface Behaviour {
  /** Work whose label matches this pattern never ends. */
  hangAt?: string;
  /** Work takes up to this long. */
  paceMs?: number;
  maxSleepSeconds?: number;
  /** The user id to drop to before opening the store. */
  user?: number;
}

interface Message {
  serial?: number;
  effect?: Effect;
  value?: unknown;
  error?: { code: string; message: string };
}

type Method = "open" | keyof Runtime | `threads.${keyof Runtime["threads"]}`;

/** A runtime in a process of its own, which is killed when the test ends. */
export class Worker {
  readonly process: ChildProcess;
  readonly #effects: Effect[] = [];
  readonly #exited: Promise<unknown>;
  #serial = 0;

  /** `wrapper` is a command that ends by running its arguments. */
  constructor(wrapper: string[] = []) {
    const [command, ...args] = [...wrapper, process.execPath, join(import.meta.dirname, "child.mjs")];
    this.process = spawn(command as string, args, { env: {}, stdio: ["ignore", "ignore", "inherit", "ipc"] });
    this.process.setMaxListeners(0).on("message", ({ effect }: Message) => {
      if (effect) this.#effects.push(effect);
    });
    this.#exited = once(this.process, "exit");
    onTestFinished(() => this.kill());
  }

  static async on(path: string, behaviour: Behaviour = {}, wrapper?: string[]): Promise<Worker> {
    const worker = new Worker(wrapper);
    await worker.call("open", path, behaviour);
    return worker;
  }

  /** Never settles if the process is killed first. */
  call<Result = RunResult>(method: Method, ...args: unknown[]): Promise<Result> {
    return this.callAt(0, method, ...args);
  }

  async callAt<Result = RunResult>(at: number, method: Method, ...args: unknown[]): Promise<Result> {
    const serial = ++this.#serial;
    this.process.send({ serial, method, args, at });
    const { value, error } = await this.#message((message) => message.serial === serial);
    if (error) throw Object.assign(new Error(error.message), error);
    return value as Result;
  }

  /** Resolves once the process has begun this many pieces of work with a matching label. */
  async reached(pattern: string, count = 1): Promise<void> {
    const holds = (): boolean => this.#effects.filter(({ label }) => label.match(pattern)).length >= count;
    if (!holds()) await this.#message(holds);
  }

  async kill(): Promise<void> {
    this.process.kill("SIGKILL");
    await this.#exited;
  }

  #message(isWanted: (message: Message) => boolean): Promise<Message> {
    return new Promise((resolve) => {
      const listen = (message: Message): void => {
        if (!isWanted(message)) return;
        this.process.off("message", listen);
        resolve(message);
      };
      this.process.on("message", listen);
    });
  }
}

/** Makes one call in a new process, which is then killed. */
export async function inNewProcess(path: string, method: Method, ...args: unknown[]): Promise<RunResult> {
  const worker = await Worker.on(path);
  return worker.call(method, ...args).finally(() => worker.kill());
}

/** Starts the run "r" in a new process, and leaves it stuck in the work that matches `hangAt`. */
export async function stuckAt(path: string, graph: object, hangAt: string, count = 1): Promise<Worker> {
  const worker = await Worker.on(path, { hangAt });
  await Promise.race([worker.call("run", graph, "go", { id: "r" }), worker.reached(hangAt, count)]);
  return worker;
}

/** All that any process has begun on this store, in order. */
export function effectsOn(path: string): Effect[] {
  const log = existsSync(`${path}.effects`) ? readFileSync(`${path}.effects`, "utf8") : "";
  // A kill in the middle of a write can leave part of a line.
  return (log.match(/\{[^{}]*\}$/gm) ?? []).map((line) => JSON.parse(line));
}

export const namesOn = (path: string): string[] => effectsOn(path).map(({ name }) => name);
