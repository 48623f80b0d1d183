import { createHmac, randomBytes } from "node:crypto";
import type { Store } from "@graph/runtime";
import { checkName, givenNamespace } from "@graph/runtime/internal";

const SALT = { kind: "run-id-salt/1", key: "salt" };
/** With its ending, an id then stays within the 256 characters of a name. */
const LONGEST_BEGINNING = 100;

/**
 * Ids are global in a store, so the one that a tenant gives is stored as `order-1~` and a hash of it, the namespace and
 * the store's salt. Nobody can work out another's, and a search by the id's beginning still finds it.
 */
export class RunIds {
  readonly #store: Store;
  #salt: string | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** The stored id for what a tenant gave, or for what it got back, and whether it has that run. */
  async of(namespace: string, given: string): Promise<{ id: string; exists: boolean }> {
    checkName("id", given);
    this.#salt ??= await this.#storedSalt();
    const hash = createHmac("sha256", this.#salt).update(JSON.stringify([namespace, given]));
    const beginning = [...given].slice(0, LONGEST_BEGINNING).join("");
    const derived = `${beginning}~${hash.digest("hex").slice(0, 32)}`;
    for (const id of [derived, given]) {
      const run = await this.#store.get(id);
      if (run && givenNamespace(run.namespace) === namespace) return { id, exists: true };
    }
    return { id: derived, exists: false };
  }

  /** The first process to ask makes it. It has no namespace, so erasing keeps it. */
  async #storedSalt(): Promise<string> {
    for (;;) {
      const [stored] = await this.#store.records({ ...SALT, now: Date.now() });
      if (stored) return String(stored.value);
      const value = randomBytes(32).toString("hex");
      if (await this.#store.swapRecord({ ...SALT, value }, undefined, Date.now())) return value;
    }
  }
}
