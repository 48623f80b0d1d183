import { barePlatform } from "./platform/platform.ts";
import { type Api, apiFor } from "./runtime.ts";

// For compiled graphs. Nothing here leads to the parser, so even a bundle of one file leaves it out.

export * from "./exports.ts";

export const { run, createRuntime }: Omit<Api, "load"> = apiFor(barePlatform);
