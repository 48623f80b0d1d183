import type { Format } from "@graph/spec";
import { graphForge } from "./graphforge/format.ts";
import { loopDesignerFile } from "./loop-designer/file-format.ts";
import { graphLooperFile } from "./looper/spec.ts";

export type * from "./graphforge/plan-keys.ts";

// Nothing that this file reaches may need Node or the runtime.

/** Every imported format, for the `formats` of `check`. To run their plans takes those of the main entry. */
export const formats: readonly Format[] = [graphLooperFile, loopDesignerFile(), graphForge];
