import type { Plan } from "@graph/runtime";
import { hashOf } from "../stored/format.ts";

/** Limits only stop a run, so setting the suggested one does not outdate the runs that it came from. */
export const versionOf = ({ limits, description: _, ...plan }: Plan): string =>
  hashOf([plan, limits.maxParallel]);
