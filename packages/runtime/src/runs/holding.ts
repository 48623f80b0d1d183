import { GraphError, messageOf } from "@graph/spec/errors";
import { returnSlot } from "../budgets/slots.ts";
import { afterEventLoopTurn } from "../driver/alarms.ts";
import { cancelKeyOf, Driver } from "../driver/driver.ts";
import { Emitter } from "../driver/emitter.ts";
import type { Lease } from "../extensions/store.ts";
import { Services } from "../jobs/services.ts";
import { keepOfFormat } from "../memory/of-format.ts";
import type { Mock } from "../mock/mock.ts";
import { type RunResult, resultOf } from "../result.ts";
import { RunStore } from "../stores/run-store.ts";
import type { Engine } from "./engine.ts";
import type { DriveOptions } from "./options.ts";
import type { ReplayedRun } from "./reading.ts";

/** Drives a run until it ends or pauses, and then gives up its lease. `begin` sets it going. */
export function drive(
  engine: Engine,
  { program, run, journal, environment, stored, store }: ReplayedRun,
  lease: Lease,
  options: DriveOptions,
  begin: (driver: Driver) => void,
  mock: Mock | undefined = engine.modes.mockFor(program, journal),
): Promise<RunResult> {
  const services = new Services(engine.extensions, program, run, environment, mock, engine.store);
  const hasTakeovers = stored !== undefined && stored.takeovers > 0;
  const feed = engine.feed?.hold(run.id, journal.length);
  const listeners = engine.listeners(options);
  const driver = new Driver(run, services, {
    store: store ?? new RunStore(engine, environment),
    lease,
    length: journal.length,
    cancelKey: cancelKeyOf(journal),
    hasTakeovers,
    emitter: new Emitter(services, feed ? [feed.listener, ...listeners] : listeners, engine.store),
    longestSleepMs: engine.longestSleepMs,
    afterTurn: afterEventLoopTurn,
  });
  const released = hold(engine, driver, { lease, hasTakeovers, signal: options.signal }, () => {
    engine.assertOpen();
    for (const message of mock?.strayKeys(program.root) ?? []) driver.warn("unknown-node", message);
    begin(driver);
  });
  engine.held.set(driver, released);
  if (feed) released.then(feed.release, feed.release);
  return released.then(() => resultOf(services));
}

async function hold(
  engine: Engine,
  driver: Driver,
  { lease, hasTakeovers, signal }: { lease: Lease; hasTakeovers: boolean; signal: AbortSignal | undefined },
  begin: () => void,
): Promise<void> {
  // One signal may serve many runs, and would warn of a leak past ten listeners.
  const own = signal && AbortSignal.any([signal]);
  const cancel = (): void => driver.cancel();
  try {
    begin();
    if (own?.aborted) cancel();
    own?.addEventListener("abort", cancel);
  } catch (error) {
    driver.abandon(error);
  }
  try {
    await driver.finished;
    if (driver.services.run.start.memory)
      await keepOfFormat(engine, driver.services, (code, message) => driver.warn(code, message));
  } finally {
    own?.removeEventListener("abort", cancel);
    if (hasTakeovers && engine.isClosed) await uncountTakeover(engine, lease);
    await driver.services.close();
    await release(engine, lease, (message) => driver.warn("lease-kept", message));
    engine.held.delete(driver);
  }
}

/** For a holder that lets go of a run in good order. If the store fails, the takeover counts. */
export async function uncountTakeover({ store }: Engine, lease: Lease): Promise<void> {
  // Twice, since the driver's last append may still have been on its way.
  for (let tries = 0; tries < 2; tries++) {
    try {
      const { length = 0, takeovers = 0 } = (await store.get(lease.id)) ?? {};
      if (takeovers > 0) await store.append(lease, length, [], { takeovers: takeovers - 1 });
      return;
    } catch {}
  }
}

/** Never rejects: the result or the error that came before is what the caller needs. */
export async function release(
  { store }: Engine,
  lease: Lease,
  warn?: (message: string) => void,
): Promise<void> {
  try {
    const returning = returnSlot(lease);
    if (returning) await returning;
    await store.release(lease);
  } catch (error) {
    warn?.(`The store could not release run "${lease.id}", which may stay held: ${messageOf(error)}`);
  }
}

/** Lets go of every run, so that another process can go on with it, and closes the store. */
export async function closeEngine(engine: Engine): Promise<void> {
  if (engine.isClosed) return;
  engine.isClosed = true;
  engine.feed?.close();
  const closing = [...engine.hosts, ...engine.lines.values()].map((each) => each.close());
  for (const driver of engine.held.keys()) {
    const { id } = driver.services.run;
    driver.abandon(
      new GraphError("closed", `The runtime was closed during run "${id}", which can be resumed.`),
    );
  }
  await Promise.allSettled([...closing, ...engine.held.values()]);
  await engine.options.executor?.close();
  await engine.store.close();
}
