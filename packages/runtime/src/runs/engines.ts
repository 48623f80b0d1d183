import type { Runtime } from "../runtime.ts";
import type { Engine } from "./engine.ts";

/** Lets `/driver` reach inside a runtime, which shows nobody else more than its methods. */
export const engines: WeakMap<Runtime, Engine> = new WeakMap();
