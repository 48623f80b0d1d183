// How the plugin reads documents, for others that should read them in the same way. Nothing here confines a path.
export { type Excerpt, excerpt } from "./excerpt.ts";
export { fileError, readBytes, readText, textOf } from "./text.ts";
export { walk } from "./walk.ts";
