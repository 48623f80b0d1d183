import { bareHost } from "./host/host.ts";
import { type Api, apiFor } from "./runtime.ts";

export * from "./exports.ts";

export const { load, run, createRuntime }: Api = apiFor({ ...bareHost, parser: () => import("@graph/spec") });
