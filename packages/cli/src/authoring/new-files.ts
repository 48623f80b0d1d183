import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { GraphError } from "@graph/spec/errors";
import { fileError } from "../inputs/text-file.ts";

/** Writes nothing if any of them exists. */
export async function writeNewFiles(files: ReadonlyMap<string, string>, advice: string): Promise<void> {
  const taken = [...files.keys()].find((file) => existsSync(file));
  if (taken)
    throw new GraphError("file-exists", `"${taken}" exists already, so nothing was written. ${advice}`);
  for (const [file, text] of files) {
    try {
      await mkdir(dirname(file), { recursive: true });
      await writeFile(file, text, { flag: "wx" });
    } catch (error) {
      throw fileError("write", file, error);
    }
  }
}
