import type { Lease, Runtime, Store } from "@graph/runtime";
import { never, sleep } from "./clock.ts";
import type { Database } from "./database.ts";
import type { World } from "./world.ts";

/** How long a store takes to free a lease whose holder does not know of it, or cannot be heard. */
const LEASE_MS = 400;
/** These cannot fail, and give no promise. */
const LOCAL = new Set(["watch", "follow", "announce"]);

/**
 * One process, with its runtime and its connection to the store. Once it is dead its code still runs, since nothing
 * can stop a promise, but whatever it asks of the world never answers.
 */
export class Machine {
  readonly name: string;
  readonly runtime: Runtime;
  isDead = false;
  readonly #world: World;
  readonly #database: Database;
  readonly #leases = new Map<string, Lease>();
  readonly #callers = new Set<() => void>();
  #cutOffUntil = 0;
  #isClosing = false;

  constructor(
    name: string,
    world: World,
    database: Database,
    boot: (store: Store, machine: Machine) => Runtime,
  ) {
    this.name = name;
    this.#world = world;
    this.#database = database;
    const { store } = database;
    // A proxy, so that a method which stores gain later meets the same faults.
    const connection = new Proxy(store, {
      get: (_, method: string) => {
        if (typeof store[method] !== "function") return store[method];
        if (method === "close") return () => this.#die("has closed");
        if (LOCAL.has(method))
          return (...args: unknown[]) => (this.isDead ? undefined : store[method](...args));
        return (...args: unknown[]) => this.#request(method, args);
      },
    });
    this.runtime = boot(connection, this);
  }

  get isUp(): boolean {
    return !this.isDead && !this.#isClosing;
  }

  /** Rejects with the code `killed` if the process dies first. */
  call<T>(use: (runtime: Runtime) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const onDeath = (): void => reject(Object.assign(new Error("The process died."), { code: "killed" }));
      if (this.isDead) return onDeath();
      this.#callers.add(onDeath);
      use(this.runtime)
        .then(resolve, reject)
        .finally(() => this.#callers.delete(onDeath));
    });
  }

  /** A moment at which the process may die. Gives a promise that never settles if it has. */
  survive(): Promise<never> | undefined {
    if (this.isUp && this.#world.suffers("crash")) {
      if (this.#world.draw() < 0.75) this.#die("is killed");
      else {
        this.#isClosing = true;
        setTimeout(() => this.runtime.close());
      }
    }
    return this.isDead ? never() : undefined;
  }

  #die(how: string): void {
    if (this.isDead) return;
    this.isDead = true;
    this.#world.log(() => `${this.name} ${how}`);
    for (const lease of this.#leases.values()) this.#expire(lease, this.#world.draw.pick([0, LEASE_MS]));
    for (const onDeath of this.#callers) onDeath();
  }

  #expire(lease: Lease, ms: number): void {
    setTimeout(() => this.#database.store.release(lease), ms);
  }

  /** Its work goes on and its leases run out, so that another process may take its runs while it still has them. */
  #cutOff(): void {
    this.#world.log(() => `${this.name} is cut off from the store`);
    this.#cutOffUntil = Date.now() + LEASE_MS + this.#world.draw.below(2000);
    for (const lease of this.#leases.values()) this.#expire(lease, LEASE_MS);
  }

  #request(method: string, args: unknown[]): unknown {
    if (this.survive()) return never();
    if (!this.#database.isRemote) {
      const result = this.#perform(method, args);
      return this.survive() ?? result;
    }
    const { draw } = this.#world;
    if (this.#world.suffers("cutOff")) this.#cutOff();
    // A request that is on its way lands even if its sender dies.
    return sleep(Math.max(this.#cutOffUntil - Date.now(), draw.below(3)))
      .then(() => this.#perform(method, args))
      .finally(() => sleep(draw.below(3)).then(() => this.survive()));
  }

  #perform(method: string, args: unknown[]): unknown {
    const world = this.#world;
    const fault = world.suffers("storeFault") && world.draw.pick(["before", "after"]);
    const result = fault === "before" ? undefined : this.#database.perform(this.name, method, args);
    const lease = (method === "create" || method === "acquire") && (result as Lease | undefined);
    if (lease && (fault || this.isDead)) this.#expire(lease, LEASE_MS);
    else if (lease) this.#leases.set(lease.token, lease);
    if (method === "release") {
      this.#leases.delete((args[0] as Lease).token);
      if (fault) this.#expire(args[0] as Lease, LEASE_MS);
    }
    if (!fault) return result;
    world.log(() => `${this.name}: the store fails ${fault} ${method}`);
    throw Object.assign(new Error("Mishap in the store."), { code: "store-failed" });
  }
}
