import { nodePlatform } from "./platform/node-platform.ts";
import type { Platform } from "./platform/platform.ts";
import { type Api, apiFor } from "./runtime.ts";

export { defineGraph } from "./define/define-graph.ts";
export * from "./exports.ts";
export * from "./extension-exports.ts";
export { createPrivateFile, makeDatabasePrivate, makePrivateFolder } from "./platform/node-private.ts";

export const { load, run, createRuntime }: Api = apiFor(nodePlatform);

/** Runs a program with no shell, and settles only once it and all that it started have ended. */
export const runCommand: Platform["runCommand"] = nodePlatform.runCommand;
export { takeLock } from "./platform/node-lock.ts";
