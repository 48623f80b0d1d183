// What every server of graphs needs, whichever protocol it speaks. Node only.
export { hostGuard, type Refusal, tokenGuard } from "./guards.ts";
export { type Address, listenOn, namesOf } from "./listen.ts";
