import { readFile, realpath } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { makePrivate, makePrivateFolder } from "@graph/runtime/internal";
import { GraphError, messageOf } from "@graph/spec/errors";
import { decodeText } from "@graph/spec/internal/text";
import type { JsonObject } from "@graph/spec/json";
import { lock } from "proper-lockfile";
import writeAtomically from "write-file-atomic";
import { dump, entriesOf, mapping, type PythonValue, parseJson } from "./python/values.ts";

/** The tries come to about a minute, which outlasts the ten seconds after which a dead process's lock is taken. */
const RETRIES = { retries: 400, minTimeout: 10, maxTimeout: 150, randomize: true };

export async function readState(
  path: string,
  namespace: string,
): Promise<{ file: string; state: JsonObject }> {
  const file = await realpath(path).catch(() => resolve(path));
  const namespaces = await readNamespaces(file);
  if (namespaces.size > 0) {
    makePrivateFolder(dirname(file));
    makePrivate(file);
  }
  return { file, state: (namespaces.get(namespace) ?? {}) as JsonObject };
}

/** Reads, changes and replaces the file, while no other process does. */
export async function updateState(
  file: string,
  namespace: string,
  change: (state: PythonValue | undefined) => JsonObject,
): Promise<void> {
  try {
    makePrivateFolder(dirname(file));
    let lost: Error | undefined;
    const onCompromised = (error: Error): void => {
      lost = error;
    };
    const release = await lock(file, { realpath: false, retries: RETRIES, onCompromised });
    try {
      const namespaces = await readNamespaces(file);
      namespaces.set(namespace, change(namespaces.get(namespace)));
      if (lost) throw lost;
      await writeAtomically(file, `${dump(mapping(namespaces), "")}\n`, { mode: 0o600 });
    } finally {
      if (!lost) await release();
    }
  } catch (error) {
    throw new GraphError("unwritable-file", `The state was not saved to "${file}": ${messageOf(error)}`);
  }
}

async function readNamespaces(file: string): Promise<Map<string, PythonValue>> {
  const unusable = (problem: string): GraphError =>
    new GraphError("unreadable-file", `The state file "${file}" ${problem}. Mend it, or name another.`);
  let bytes: Buffer;
  try {
    bytes = await readFile(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return new Map();
    throw unusable(`cannot be read (${messageOf(error)})`);
  }
  const text = decodeText(bytes, `The state file "${file}"`);
  const value = text.trim() === "" ? {} : parseJson(text);
  if (value === undefined) throw unusable(`is not JSON${syntaxErrorIn(text)}`);
  const entries = entriesOf(value);
  if (!entries?.every(([, state]) => entriesOf(state)))
    throw unusable("is not a JSON object of one object per namespace");
  return new Map(entries);
}

/** What is wrong and where, which only the built-in parser says. */
function syntaxErrorIn(text: string): string {
  try {
    JSON.parse(text);
    return "";
  } catch (error) {
    return ` (${messageOf(error).replace(/\s+/g, " ")})`;
  }
}
