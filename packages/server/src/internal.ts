// For Graph's own packages. Any release may change it.
export { requireWhole, Transcriber } from "./chat/transcriber.ts";
export { answerOf, inputOf } from "./chat/turn.ts";
export type * from "./routes/types.ts";
