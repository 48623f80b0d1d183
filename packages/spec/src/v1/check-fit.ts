import { getMember, isList, isObject, type Json, type JsonObject } from "../json/values.ts";
import { findMismatch, type Mismatch } from "../typing/fit.ts";
import { ANY, memberOf, originOf, type Type } from "../typing/type.ts";
import type { NodeDraft } from "./draft.ts";
import { type Inference, type Site, siteOf } from "./inference.ts";
import type { Place, Related } from "./place.ts";
import { soleExpression } from "./values.ts";

/** A value in the file that goes to something with a declared type. Its strings are templates. */
export interface WrittenValue {
  /** What messages call it. */
  subject: string;
  value: Json;
  place: Place;
  site: Site;
}

export function writtenAt(draft: NodeDraft, key: string, value: Json, subject: string): WrittenValue {
  return { subject, value, place: draft.at(key), site: siteOf(draft) };
}

/**
 * Reports the first part of the value, or of its field at `path`, that cannot fit. Each branch of a `? :` must fit,
 * since any of them may be taken.
 */
export function checkFit(
  given: WrittenValue,
  wanted: Type,
  inference: Inference,
  path: string[] = [],
): boolean {
  const value = path.reduce(getMember, given.value);
  for (const type of inference.outcomeTypes(value, given.site)) {
    const found = findMismatch(type, wanted);
    if (!found) continue;
    reportMismatch(given, { ...found, path: [...path, ...found.path] });
    return false;
  }
  if (!isObject(value)) return true;
  return Object.keys(value).every((name) =>
    checkFit(given, memberOf(wanted, name) ?? ANY, inference, [...path, name]),
  );
}

/** Checks each field of an object by itself. A field that is missing or not declared is not reported. */
export function checkFieldsFit(given: WrittenValue, wanted: Type, inference: Inference): void {
  for (const name of Object.keys(given.value as JsonObject))
    checkFit(given, memberOf(wanted, name) ?? ANY, inference, [name]);
}

export function reportMismatch(
  { subject, value, place }: WrittenValue,
  { path, problem, given, wanted, isKind }: Mismatch,
): void {
  let [written, at] = [value, place];
  for (const key of path) {
    if (!(isObject(written) ? Object.hasOwn(written, key) : isList(written) && key !== "[]")) break;
    [written, at] = [getMember(written, key), at.at(key)];
  }
  const part = path
    .map((key) => (key === "[]" ? key : typeof key === "number" ? `[${key}]` : `.${key}`))
    .join("");
  const named = part === "" ? subject : `${subject}: "${part.replace(/^\./, "")}"`;
  const isJoined =
    typeof written === "string" && written.includes("{{") && soleExpression(written) === undefined;
  let fix = isKind ? " Change the value, or the declared type." : "";
  if (isKind && isJoined) fix = " Only a string that is exactly one placeholder keeps its value's type.";
  at.error("type-mismatch", `${named} ${problem}${fix}`, undefined, [
    ...declarationNote(wanted, "It must fit this declaration."),
    ...declarationNote(given, "The value gets its type here."),
  ]);
}

/** A note for a diagnostic that points at the type's declaration, if it has one. */
export function declarationNote(type: Type, message: string): Related[] {
  const place = originOf(type);
  return place ? [{ place, message, focus: { key: true } }] : [];
}
