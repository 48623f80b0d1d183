import { readFileSync } from "node:fs";
import { join } from "node:path";

const here = import.meta.dirname;
const isSource = import.meta.filename.endsWith(".ts");

export const EXAMPLES_FOLDER: string = join(here, isSource ? "../../../examples" : "assets/examples");

export function version(): string {
  return JSON.parse(readFileSync(join(here, isSource ? "../package.json" : "assets/version.json"), "utf8"))
    .version;
}
