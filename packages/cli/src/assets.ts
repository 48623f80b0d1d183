import { readFileSync } from "node:fs";
import { join } from "node:path";

const here = import.meta.dirname;
const isSource = import.meta.filename.endsWith(".ts");

export const EXAMPLES_FOLDER: string = join(here, isSource ? "../../../examples" : "assets/examples");

export const AUTHOR_GRAPH: string = join(here, isSource ? "../graphs" : "assets/graphs", "author.graph.yaml");

export const TEMPLATES_FOLDER: string = join(here, isSource ? "../templates" : "assets/templates");

export const FORMAT_REFERENCE: string = join(
  here,
  isSource ? "../../../docs/reference" : "assets",
  "format.md",
);

export function version(): string {
  return JSON.parse(readFileSync(join(here, isSource ? "../package.json" : "assets/version.json"), "utf8"))
    .version;
}
