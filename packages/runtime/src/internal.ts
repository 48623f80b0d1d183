// For Graph's own packages. Any release may change it.

export { explainToCaller } from "./caller-error.ts";
export { hostGuard, type Refusal, tokenGuard } from "./http/guards.ts";
export { type Access, type Address, guardsOf, listenOn, namesOf } from "./http/listen.ts";
export { isTokenFile, type ListenerKind, tokenFileOf } from "./http/token-file.ts";
export { linesIn } from "./platform/node-lines.ts";
export { ProcessTree } from "./platform/node-process-tree.ts";
export { realPath } from "./platform/node-real-path.ts";
export { explainStartFailure } from "./platform/node-start-failure.ts";
export { withoutCredentials } from "./result.ts";
export { summaryOf } from "./runs/namespaces.ts";
export { restoreEvents } from "./stores/reading.ts";
export { readDescription } from "./tools/description.ts";
