import type { Claim } from "../extensions/store.ts";

/** The key of a run option that only Graph's own packages give: a `Claim`, which is stored with the run. */
export const CLAIM: unique symbol = Symbol.for("graph.claim");

export const claimIn = (options: object): Claim | undefined => Reflect.get(options, CLAIM);
