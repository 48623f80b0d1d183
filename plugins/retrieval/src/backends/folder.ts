import { existsSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { makePrivateFolder } from "@graph/runtime";

export function makeIndexFolder(folder: string): void {
  const isNew = !existsSync(folder);
  makePrivateFolder(folder);
  // An index holds a copy of every document, so it is kept out of git. A folder that the user named is theirs to decide
  // on.
  if (isNew && basename(dirname(folder)) === ".graph") writeFileSync(join(folder, ".gitignore"), "*\n");
}
