import type { DriverHooks } from "@graph/runtime/driver";
import type { OpenedRun } from "../protocol.ts";

type Reducer = ReturnType<DriverHooks["reducer"]>;
type Bundled = OpenedRun["reducers"][number];

const loaded = new WeakMap<Bundled, Reducer>();

/** Evaluates the module that a worker has bundled. What it throws fails the write, as what the reducer throws does. */
export function reducerOf(bundled: Bundled | undefined): Reducer {
  if (!bundled) throw new Error("No worker has sent its code.");
  let reducer = loaded.get(bundled);
  if (!reducer) {
    const module = { exports: {} as { reducer: Reducer } };
    const require = (name: string): never => {
      throw new Error(`It needs "${name}"`);
    };
    try {
      new Function("module", "exports", "require", bundled.source)(module, module.exports, require);
    } catch (error) {
      throw new Error(
        `${(error as Error).message}. On Temporal a reducer runs in the workflow, without Node. Give it a file of its own.`,
      );
    }
    reducer = module.exports.reducer;
    loaded.set(bundled, reducer);
  }
  return reducer;
}
