import type { Runtime } from "@graph/runtime";
import { advised, hasCode } from "../errors.ts";
import type { StoreFlags } from "../flags.ts";
import { withRuntime } from "./runtime.ts";
import { shownStore } from "./store-address.ts";

export interface ThreadFlags extends StoreFlags {
  namespace?: string;
  mock?: boolean;
}

type Place = Pick<ThreadFlags, "namespace" | "mock">;

/** As `withRuntime`, for a command whose `--mock` names no script. */
export function withThreads<T>(
  { namespace, mock, ...flags }: ThreadFlags,
  work: (runtime: Runtime, place: Place) => Promise<T>,
): Promise<T> {
  return withRuntime(flags, (runtime) =>
    work(runtime, { namespace, mock }).catch((error: unknown) => {
      if (hasCode(error, "unknown-message")) throw advised(error, '"graph threads show" has their ids.');
      if (!hasCode(error, "unknown-thread")) throw error;
      const others = mock ? "" : " The threads of mock runs need --mock.";
      throw advised(error, `The store is ${shownStore(flags.store)}; --store names another.${others}`);
    }),
  );
}
