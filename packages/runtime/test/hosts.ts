import { createRuntime, memoryStore } from "@graph/runtime";
import { onTestFinished } from "vitest";

/** Runtimes on one store, as processes would be. `overrides` replace methods of the store for one of them. */
export function cluster() {
  const store = memoryStore();
  const warnings = [];
  function runtimeWith(options = {}, overrides = {}) {
    const own = { close() {}, ...overrides };
    const view = new Proxy(store, {
      get: (_, name) => own[name] ?? store[name]?.bind?.(store) ?? store[name],
    });
    const runtime = createRuntime({ ...options, store: view });
    onTestFinished(() => runtime.close());
    return runtime;
  }
  const hostOn = (runtime, options = {}) =>
    runtime.host({ sweepSeconds: 0.01, onWarning: (message) => warnings.push(message), ...options });
  return { store, warnings, runtimeWith, hostOn };
}
