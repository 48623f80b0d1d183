import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { Forecast } from "@graph/evals/internal/forecast";
import { type Graph, memoryStore, type Store } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import type { Command } from "commander";
import { DEFAULT_STORE } from "../flags.ts";
import { warn } from "../print/streams.ts";
import { openStoreToRead, storeFor } from "../running/store.ts";

/** A server that takes the connection and says nothing must not hold up a check. */
const FIRST_ANSWER_MS = 5000;
const ALL_ANSWERS_MS = 30_000;

function unlessLate<T>(work: Promise<T>, ms: number): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error("The store did not answer in time.")), ms);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

async function read(graph: Graph, store: Store): Promise<Forecast> {
  return (await import("@graph/evals/internal/forecast")).forecast(graph, { store, dir: "." });
}

/** Reads forecasts. Whatever is wrong with a store is said once, and fails nothing. */
export class Forecasts {
  readonly #command: Command;
  readonly #stores = new Map<string, Promise<Store | undefined>>();

  constructor(command: Command) {
    this.#command = command;
  }

  async of(graph: Graph): Promise<Forecast | undefined> {
    const address = storeFor(graph, this.#command);
    const opening = this.#stores.get(address) ?? openStoreToRead(address);
    this.#stores.set(address, opening);
    try {
      const store = await opening;
      if (store) {
        await unlessLate(Promise.resolve(store.list({ limit: 1 })), FIRST_ANSWER_MS);
        return await unlessLate(read(graph, store), ALL_ANSWERS_MS);
      }
    } catch (error) {
      warn("no-forecast", `The store's runs are in no forecast. ${messageOf(error)}`);
      this.#stores.set(address, Promise.resolve(undefined));
      // Closing waits for a query that hangs.
      opening.then((store) => store?.close()).catch(() => {});
    }
    // Evaluations are kept in the working folder, whatever the store.
    if (!existsSync(dirname(DEFAULT_STORE))) return undefined;
    return read(graph, memoryStore()).catch((error) => void warn("no-forecast", messageOf(error)));
  }

  async close(): Promise<void> {
    for (const opening of this.#stores.values()) await (await opening)?.close();
  }
}
