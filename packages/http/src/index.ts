export { explainToCaller, reasonForCaller } from "./caller-error.ts";
export { hostGuard, type Refusal, TENANT_PREFIX, tenantTokenIn, tokenGuard } from "./guards.ts";
export { type Access, type Address, allowedHostsOf, guardsOf, listenOn } from "./listen.ts";
