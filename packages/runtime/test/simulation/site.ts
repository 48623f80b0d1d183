import type { Host, RuntimeOptions } from "@graph/runtime";
import { Bank } from "./bank.ts";
import { codeOf } from "./code.ts";
import { Database } from "./database.ts";
import type { Shop } from "./graphs.ts";
import { Machine } from "./machine.ts";
import { Vendor } from "./vendor.ts";
import { CUSTOMER, type Library, type World } from "./world.ts";

/** A deployment: two processes that are restarted when they die, their store, and the services that they call. */
export class Site {
  readonly world: World;
  readonly shop: Shop;
  readonly database: Database;
  readonly bank: Bank;
  readonly vendor: Vendor;
  /** The options that give a new run its variables. */
  readonly env: { env?: typeof CUSTOMER };
  readonly #library: Library;
  readonly #machines: Machine[] = [];
  /** In half the worlds each process has a host, until the faults stop. */
  readonly #hosts: Host[] | undefined;
  #boots = 0;

  constructor(library: Library, world: World, shop: Shop) {
    this.#library = library;
    this.world = world;
    this.shop = shop;
    this.database = new Database(library, world);
    this.bank = new Bank(world);
    this.vendor = new Vendor(world, this.bank, shop.deal);
    this.env = world.variables === "process" ? {} : { env: CUSTOMER };
    this.#hosts = world.draw() < 0.5 ? [] : undefined;
  }

  anyMachine(): Machine {
    const slot = this.world.draw.below(2);
    if (!this.#machines[slot]?.isUp) this.#machines[slot] = this.boot();
    return this.#machines[slot];
  }

  boot(options: RuntimeOptions = {}): Machine {
    const { world, shop } = this;
    const booted = new Machine(`process ${++this.#boots}`, world, this.database, (store, machine) =>
      this.#library.createRuntime({
        store,
        graphs: [shop.graph],
        providers: this.vendor.providersFor(machine),
        ...codeOf(world, this.bank, machine, shop),
        ...(world.variables === "envFor" && { envFor: () => CUSTOMER }),
        ...options,
      }),
    );
    const onWarning = (message: string): void => world.log(() => `${booted.name}: ${message}`);
    if (!world.isCalm)
      this.#hosts?.push(
        booted.runtime.host({ sweepSeconds: world.draw.pick([0.1, 1]), onWarning, ...this.env }),
      );
    return booted;
  }

  /** They would sweep for ever. */
  async closeHosts(): Promise<void> {
    await Promise.all(this.#hosts?.map((host) => host.close()) ?? []);
  }
}
