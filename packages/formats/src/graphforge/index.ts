import type { Format } from "@graph/runtime";
import { graphForge as files } from "./format.ts";
import { graphForgeRuntime } from "./runtime.ts";

export const graphForge: Format = { ...files, ...graphForgeRuntime };
