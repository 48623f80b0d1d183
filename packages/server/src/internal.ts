// For Graph's own packages. Any release may change it.
export { AnswerFilter, requireWhole } from "./chat/answer-filter.ts";
export { answerOf, inputOf } from "./chat/turn.ts";
export type * from "./routes/types.ts";
