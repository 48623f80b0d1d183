import { delimiter } from "node:path";
import { formats } from "@graph/formats";
import type { LoadOptions } from "@graph/runtime";
import { EXAMPLES_FOLDER } from "../assets.ts";

/** For whatever reads a graph. */
export const LOAD_OPTIONS: LoadOptions = {
  formats,
  // The user's own folders come before the bundled graphs. It is read late, since `.env` may set them.
  get searchPaths() {
    return [...foldersOfFormats(), EXAMPLES_FOLDER];
  },
};

export function foldersOfFormats(): string[] {
  const lists = formats.map(({ pathVariable }) => (pathVariable && process.env[pathVariable]) || "");
  return lists.flatMap((list) => list.split(delimiter)).filter(Boolean);
}
