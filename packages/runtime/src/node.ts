import type { Host } from "./host/host.ts";
import { nodeHost } from "./host/node-host.ts";
import { type Api, apiFor } from "./runtime.ts";

export * from "./exports.ts";

export const { load, run, createRuntime }: Api = apiFor(nodeHost);

/** Runs a program with no shell, and settles only once it and all that it started have ended. */
export const runCommand: Host["runCommand"] = nodeHost.runCommand;
