// For Graph's own packages. Any release may change it.
export { Transcriber } from "./chat/transcriber.ts";
export { answerOf, inputOf } from "./chat/turn.ts";
