import type { OpenedRun } from "../protocol.ts";
import type { DriverHooks } from "./driver.ts";

type Reducer = ReturnType<DriverHooks["reducer"]>;
type Bundled = OpenedRun["reducers"][number];

const loaded = new WeakMap<Bundled, Reducer>();

/** Evaluates a module that a worker has bundled, and gives its exports. */
function evaluate<Exports>(source: string): Exports {
  const module = { exports: {} as Exports };
  const require = (name: string): never => {
    throw new Error(`It needs "${name}"`);
  };
  new Function("module", "exports", "require", source)(module, module.exports, require);
  return module.exports;
}

/** What the module throws fails the write, as what the reducer throws does. */
export function reducerOf(bundled: Bundled | undefined): Reducer {
  if (!bundled) throw new Error("No worker has sent its code.");
  try {
    const reducer = loaded.get(bundled) ?? evaluate<{ reducer: Reducer }>(bundled.source).reducer;
    loaded.set(bundled, reducer);
    return reducer;
  } catch (error) {
    throw new Error(
      `${(error as Error).message}. On Temporal a reducer runs in the workflow, without Node. Give it a file of its own.`,
    );
  }
}

/** It is evaluated on first use, so that what the module throws fails the run and not each workflow task. */
export function scheduleOf(url: string, source: string): NonNullable<DriverHooks["schedule"]> {
  let schedule: ReturnType<typeof scheduleOf> | undefined;
  return {
    url,
    create(call, options) {
      schedule ??= evaluate<{ schedule: ReturnType<typeof scheduleOf> }>(source).schedule;
      return schedule.create(call, options);
    },
  };
}
