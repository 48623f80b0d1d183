import type { Forecast } from "@graph/evals/internal/forecast";
import type { Graph, Store } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import type { Command } from "commander";
import { warn } from "../print/streams.ts";
import { openStoreToRead, storeFor } from "../running/store.ts";

/** A server that takes the connection and says nothing must not hold up a check. */
const PATIENCE_MS = 5000;

function unlessLate<T>(work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error("The store did not answer in time.")), PATIENCE_MS);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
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
      const store = await unlessLate(opening);
      if (!store) return undefined;
      return await unlessLate((await import("@graph/evals/internal/forecast")).forecast(graph, store));
    } catch (error) {
      warn("no-forecast", `There is no forecast. ${messageOf(error)}`);
      this.#stores.set(address, Promise.resolve(undefined));
      // Closing waits for a query that hangs.
      opening.then((store) => store?.close()).catch(() => {});
      return undefined;
    }
  }

  async close(): Promise<void> {
    for (const opening of this.#stores.values()) await (await opening)?.close();
  }
}
