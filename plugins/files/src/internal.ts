// For Graph's own packages. Any release may change it.
export { type Excerpt, excerpt } from "./excerpt.ts";
export { fileError, readBytes, readText, textOf } from "./text.ts";
export { walk } from "./walk.ts";
