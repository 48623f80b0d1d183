import { makePrivateFolder } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import { isObject, type Json } from "@graph/spec/json";
import type { Folder } from "./folder.ts";

/** What a folder's server remembers from one start to the next, beside the active graph's id. */
export interface Choices {
  /** The alias of each slot that somebody has set. */
  slots: Record<string, string>;
  /** The preset that the server had been started with. */
  preset?: string;
  /** The samples have been written once. */
  hadSamples?: boolean;
}

export const CHOICES_FILE = ".graph/choices.json";
const VERSION = 1;

export function readChoices(folder: Folder): Choices {
  const text = folder.read(CHOICES_FILE);
  if (text === undefined) return { slots: {} };
  const stored: Json = JSON.parse(text.trim());
  const { version, slots, preset, hadSamples } = isObject(stored) ? stored : {};
  if (typeof version === "number" && version > VERSION)
    throw new GraphError(
      "newer-version",
      `${CHOICES_FILE} was written by a newer Graph. Upgrade Graph, or delete that file.`,
    );
  if (version !== VERSION || !isObject(slots)) throw new Error('It lacks "version" or "slots".');
  return { slots, preset, hadSamples } as Choices;
}

export function writeChoices(folder: Folder, choices: Choices): void {
  makePrivateFolder(folder.absolute(".graph"));
  if (folder.stamp(".graph/.gitignore") === "") folder.write(".graph/.gitignore", "*\n");
  folder.write(CHOICES_FILE, `${JSON.stringify({ version: VERSION, ...choices }, null, 2)}\n`);
}
