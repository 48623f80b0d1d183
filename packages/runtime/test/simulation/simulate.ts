import { audit } from "./audit.ts";
import { loadBudgets, SharedBudget } from "./budget.ts";
import { inSimulatedTime, sleep } from "./clock.ts";
import { probeOf, randomShop, type Shop } from "./graphs.ts";
import { Operator } from "./operator.ts";
import { simulateSignals, TILL } from "./signals.ts";
import { Site } from "./site.ts";
import { LISTENER } from "./thread.ts";
import { CUSTOMER, HOUSE, type Invariant, type Library, type Violation, World } from "./world.ts";

export interface Outcome {
  seed: number;
  violations: Violation[];
  /** If asked for: the graph, and all that happened. */
  trace?: string[];
}

/** How many the tests run. */
export const SEEDS = 300;

export const breaks = ({ violations }: Outcome, name: Invariant): boolean =>
  violations.some(({ invariant }) => invariant === name);

/** Checking and compiling a graph takes longer than running it, so this many seeds in a row share one. */
const SEEDS_PER_GRAPH = 20;

/** One seed in this many also sends signals, after its shop has closed. */
const SEEDS_PER_TILL = 3;

/** Runs the seeds from `first` up to, and without, `end`. Each depends on its number alone. */
export async function* simulate(
  library: Library,
  first: number,
  end: number,
  isTraced = false,
): AsyncGenerator<Outcome> {
  const probe = { reader: await probeOf(library), listener: await library.load(LISTENER) };
  // These load their code on demand, which simulated time does not wait for: such a call would seem never to return.
  const runtime = library.createRuntime({ mock: {} });
  const { threads } = runtime;
  await Promise.allSettled([threads.get("none"), threads.rewind("none", "none")]);
  await runtime.run(probe.listener, "look", { thread: "none", onBusy: "interrupt" });
  const till = await library.load(TILL);
  await loadBudgets(library);
  let shop: Shop | undefined;
  for (let seed = first; seed < end; seed++) {
    if (!shop || seed % SEEDS_PER_GRAPH === 0)
      shop = await randomShop(library, Math.floor(seed / SEEDS_PER_GRAPH));
    const world = new World(seed, isTraced);
    const site = new Site(library, world, shop);
    const { weather, variables, word } = world;
    world.trace?.push(JSON.stringify(shop.source), JSON.stringify({ ...weather, variables, word }));

    const hasEnded = await inSimulatedTime(
      world.draw,
      variables === "process" ? CUSTOMER : HOUSE,
      async () => {
        const operator = new Operator(site);
        const budget = new SharedBudget(site);
        await budget.open();
        await Promise.all([operator.meddle(4), operator.meddle(3)]);
        world.isCalm = true;
        await site.closeHosts();
        await budget.perhapsRaise();
        await operator.finish();
        // Calls that nobody waits for any more still reach the bank and the vendor.
        await sleep(10_000);
        await budget.audit(operator.orders);
        await audit(site, operator.orders, probe);
      },
    ).catch((error) => world.violate("progress", error.stack));
    if (hasEnded === false) world.violate("progress", "A call never returned.");
    if (seed % SEEDS_PER_TILL === 0) {
      world.isCalm = false;
      await simulateSignals(library, world, till);
    }
    yield { seed, violations: world.violations, trace: world.trace };
  }
}

export function describeFailure({ seed, violations }: Outcome, flags = ""): string {
  const firsts = violations.filter(
    ({ invariant }, position) => violations.findIndex((other) => other.invariant === invariant) === position,
  );
  return [
    `Seed ${seed} failed. Repeat it with: npm run simulate -- ${seed} --trace${flags}`,
    ...firsts.map(({ invariant, detail }) => `  ${invariant}: ${detail}`),
  ].join("\n");
}
