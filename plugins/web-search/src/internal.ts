// For Graph's own packages. Any release may change it.
export { readHtml } from "./page.ts";
