import type { ScheduleModule } from "@graph/runtime";
import type { RoundOptions } from "./options.ts";
import { Rounds } from "./rounds.ts";

// An executor bundles this folder for its sandbox, so it imports only types from elsewhere.

/** Stored plans name this entry, so that a program which was not given their format can still read their runs. */
export const schedule: ScheduleModule = {
  url: import.meta.url,
  create: (call, options) => new Rounds(call, options as RoundOptions),
};
