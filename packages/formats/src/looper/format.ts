import { checkOptions } from "@graph/spec/errors";
import type { JsonObject } from "@graph/spec/json";
import { lazyHandlers } from "../lazy.ts";
import type { ReportingFormat } from "../reporting.ts";
import { schedule } from "../rounds/index.ts";
import { readMock } from "./mock.ts";
import { parseJson } from "./python/values.ts";
import { graphLooperFile } from "./spec.ts";
import { type StateStore, stateMemory } from "./state.ts";

export interface GraphLooperOptions {
  /** The path of a JSON file, `memoryState()`, or a store of your own. Without it, nothing outlasts a run. */
  state?: string | StateStore;
}

export function graphLooper(options: GraphLooperOptions = {}): ReportingFormat {
  checkOptions("graphLooper()", options, ["state"]);
  const { state } = options;
  return {
    ...graphLooperFile,
    handlers: lazyHandlers(["node"], () => import("./handlers.ts")),
    schedule,
    // A file need not declare its variables.
    checkVars() {},
    mock: readMock,
    parseMock: (text) => parseJson(text) as JsonObject | undefined,
    pathVariable: "GRAPHLOOPER_PATH",
    memory: stateMemory(state),
    report: async (run, kind) => (await import("./report.ts")).report(run, kind),
    readTrace: async (trace) => (await import("./report.ts")).diagramEvents(trace),
  };
}
