// For Graph's own packages. Any release may change it.
export { AnswerFilter, requireWhole } from "./chat/answer-filter.ts";
export { mediaFieldsOf } from "./chat/media-fields.ts";
export { answerOf, inputOf, placesIn, textBesideFiles } from "./chat/turn.ts";
export type * from "./routes/types.ts";
