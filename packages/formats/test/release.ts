import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { withConnection } from "../../../plugins/sqlite/test/folders.ts";
import { FOLDER, writeProject } from "./fixtures/0.1.0/project.mjs";

export { AGENT, RESUMES } from "./fixtures/0.1.0/project.mjs";

const read = (name: string) => readFileSync(join(import.meta.dirname, "fixtures/0.1.0", name), "utf8");

/** By run, what 0.1.0 showed of it: as it is `stored`, at each of its `steps`, and once it had `resumed` it. */
export const SEEN = JSON.parse(read("seen.json"));

export const brief = ({ status, output, results, visits, state, waiting, ...copied }) => ({
  ...{ status, output, error: copied.error?.code, results, visits, state },
  waiting: waiting.map(({ id }) => id),
});

/** Makes the database that 0.1.0 left at `path` in the project. */
export function restore(project: string, dump: string, path: string, afterwards = ""): string {
  const file = join(project, path);
  mkdirSync(dirname(file), { recursive: true });
  withConnection(file, (database) => {
    database.function("brotli", (text) => brotliCompressSync(text));
    database.exec(`PRAGMA synchronous = OFF; ${read(dump).replaceAll(FOLDER, project)} ${afterwards}`);
  });
  return file;
}

/** Writes the project of 0.1.0 with its store, whose path it gives. */
export function restoreProject(project: string, afterwards?: string): string {
  writeProject(project);
  mkdirSync(join(project, "compiled/desk"), { recursive: true });
  for (const name of ["graph.ts", "types.ts"])
    writeFileSync(join(project, "compiled/desk", name), read(`${name}.txt`));
  return restore(project, "runs.sql", "runs.db", afterwards);
}
