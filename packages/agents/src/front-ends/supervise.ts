import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { explainStartFailure, ProcessTree } from "@graph/runtime/internal";
import { isObject, type Json } from "@graph/spec/json";
import type { Config } from "../config/load.ts";

/** EX_CONFIG: starting it again would not help. */
const WRONG_SETTINGS = 78;
const FIRST_DELAY_MS = 500;
const MOST_QUICK_ENDS = 8;
/** One that has run for this long was healthy. */
const HEALTHY_MS = 60_000;

interface Supervised {
  section: Json;
  controller: AbortController;
  ended: Promise<void>;
  isOver: boolean;
}

/** Keeps a program running for each `api-*` section. */
export class FrontEnds {
  readonly #running = new Map<string, Supervised>();
  readonly #socket: string;
  readonly #own: Readonly<Record<string, readonly string[]>>;
  readonly #log: (line: string) => void;

  constructor(socket: string, own: Readonly<Record<string, readonly string[]>>, log: (line: string) => void) {
    this.#socket = socket;
    this.#own = own;
    this.#log = log;
  }

  /** Starts and stops programs to match `sections`. One that had failed for good is started again. */
  async apply(config: Config, sections: Config["sections"] = config.sections): Promise<void> {
    const stale = [...this.#running].filter(
      ([name, { section, isOver }]) => isOver || !isDeepStrictEqual(section, sections.get(name)),
    );
    for (const [name, { controller }] of stale) {
      this.#running.delete(name);
      controller.abort();
    }
    await Promise.all(stale.map(([, { ended }]) => ended));
    for (const [name, section] of sections) {
      if (this.#running.has(name) || (isObject(section) && section.enabled === false)) continue;
      const controller = new AbortController();
      const log = (line: string): void => this.#log(`api-${name}: ${line}`);
      const ended = keepRunning(this.#argv(name, section, config), config.dir, controller.signal, log).then(
        () => {
          supervised.isOver = true;
        },
      );
      const supervised: Supervised = { section, controller, ended, isOver: false };
      this.#running.set(name, supervised);
    }
  }

  #argv(name: string, section: Json, { path }: Config): string[] {
    const common = ["--config", path, "--socket", this.#socket];
    const program =
      isObject(section) && typeof section.executable === "string" ? section.executable : undefined;
    if (program === undefined && Object.hasOwn(this.#own, name))
      return [...(this.#own[name] ?? []), ...common];
    return [program ?? `ag-api-${name}`, ...common, "--section", JSON.stringify(section ?? {})];
  }
}

async function keepRunning(
  [program = "", ...args]: string[],
  cwd: string,
  signal: AbortSignal,
  log: (line: string) => void,
): Promise<void> {
  for (let quickEnds = 0; !signal.aborted; ) {
    const startedAt = performance.now();
    let ending: string | number | null;
    try {
      const tree = new ProcessTree(program, args, { cwd });
      const end = (): void => void tree.end();
      signal.addEventListener("abort", end);
      tree.child.stdout.resume();
      createInterface({ input: tree.child.stderr }).on("line", log);
      const { code, signal: killedBy } = await new Promise<Awaited<ProcessTree["closed"]>>(
        (resolve, reject) => {
          tree.child.on("error", reject);
          void tree.closed.then(resolve);
        },
      ).finally(() => signal.removeEventListener("abort", end));
      await tree.end();
      ending = code ?? killedBy;
    } catch (error) {
      return log(`It is left out. ${explainStartFailure(error, { program, cwd, env: process.env })}`);
    }
    if (signal.aborted) return;
    quickEnds = performance.now() - startedAt < HEALTHY_MS ? quickEnds + 1 : 1;
    if (ending === WRONG_SETTINGS || quickEnds >= MOST_QUICK_ENDS)
      return log(`It ended with ${ending}, and stays off until "graph agents reload".`);
    log(`It ended with ${ending}, and is started again.`);
    await sleep(FIRST_DELAY_MS * 2 ** (quickEnds - 1), undefined, { signal }).catch(() => {});
  }
}
