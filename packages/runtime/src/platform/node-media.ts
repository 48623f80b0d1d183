import { readFileSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { GraphError, messageOf } from "@graph/spec/errors";
import { isList, isObject, type Json, type JsonSchema, mapValues } from "@graph/spec/json";
import { holdsMedia, PLACEHOLDER_MEDIA } from "@graph/spec/plan";
import { checkMediaSize } from "../media/content.ts";
import { asFields, isDataUrl, mapMedia } from "../media/fields.ts";
import { scriptFileUrl } from "../media/script-files.ts";
import { isTokenFile } from "./node-token-file.ts";

// Paths for media, which only the command line, tests and evaluations take. A run never reads one.

function checkFile(dir: string, given: string): string {
  if (/^https?:\/\//i.test(given))
    throw new GraphError(
      "invalid-input",
      `Media is a file, and "${given}" is an address. Download it first.`,
    );
  const path = resolve(dir, given);
  const shown = given.slice(0, 300);
  let size: number;
  try {
    const entry = statSync(path);
    // A device may have no end, and a pipe no writer.
    if (!entry.isFile()) throw new Error(`it is ${entry.isDirectory() ? "a folder" : "not a regular file"}`);
    if (isTokenFile(path)) throw new Error("it holds a server's token");
    size = entry.size;
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? ""))
      throw new GraphError("missing-file", `There is no file "${shown}". A media field takes a file's path.`);
    throw new GraphError("unreadable-file", `Cannot read "${shown}": ${messageOf(error)}.`);
  }
  checkMediaSize(size, `"${shown}"`);
  return path;
}

export const readMediaFile = (dir: string, given: string): File =>
  new File([readChecked(dir, given)], basename(given));

function readChecked(dir: string, given: string): Buffer<ArrayBuffer> {
  const path = checkFile(dir, given);
  try {
    return readFileSync(path);
  } catch (error) {
    throw new GraphError("unreadable-file", `Cannot read "${given}": ${messageOf(error)}.`);
  }
}

const isPath = (value: unknown): value is string => typeof value === "string" && !isDataUrl(value);

/** Fields, or a single value for them, with a `File` for each path in a `media` field. */
export function withFiles(schema: JsonSchema, given: unknown, dir: string): unknown {
  if (!holdsMedia(schema)) return given;
  return mapMedia(schema, asFields(schema, given), (value) =>
    isPath(value) ? readMediaFile(dir, value) : value,
  );
}

/** The same with a placeholder for each file, to check the rest without reading any. */
export function withPlaceholders(schema: JsonSchema, given: Json, dir: string): Json {
  if (!holdsMedia(schema)) return given;
  return mapMedia(schema, asFields(schema, given), (value) => {
    if (isPath(value)) checkFile(dir, value);
    return typeof value === "string" ? PLACEHOLDER_MEDIA : value;
  }) as Json;
}

/** A script with what `replace` gives for each `{ $file: path }` in it. `at` is the way there. */
export function mapScriptFiles(
  value: Json,
  replace: (path: string, at: (string | number)[]) => Json,
  at: (string | number)[] = [],
): Json {
  if (isList(value)) return value.map((item, index) => mapScriptFiles(item, replace, [...at, index]));
  if (!isObject(value)) return value;
  if (typeof value.$file === "string" && Object.keys(value).length === 1) return replace(value.$file, at);
  return mapValues(value, (field, key) => mapScriptFiles(field, replace, [...at, key]));
}

/** A script for a run to keep, with the content of each `{ $file: path }`. `check` throws for a path that is barred. */
export function withScriptFiles(script: Json, dir: string, check?: (path: string) => void): Json {
  const urls = new Map<string, string>();
  return mapScriptFiles(script, (path) => {
    check?.(resolve(dir, path));
    const url = urls.get(path) ?? scriptFileUrl(basename(path), readChecked(dir, path).toString("base64"));
    urls.set(path, url);
    return url;
  });
}
