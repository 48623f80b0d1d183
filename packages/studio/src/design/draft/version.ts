import type { DocumentPath, Json } from "@graph/spec";
import { isSame, valueAt } from "@graph/spec/internal";
import { isWithin } from "../checking/path-at.ts";
import { merge } from "./merge.ts";

/** A control of a form: the one for the value at a path, or for the name of its key. */
export interface Control {
  path: DocumentPath;
  isName?: boolean;
}

/** Typing that cannot go into the file as it is. */
export interface Held extends Control {
  label: string;
  text: string;
  error: string;
}

interface DiskChange {
  from: string;
  to: string;
}

/** The draft at one step of its history. */
export interface Version {
  /** The file as it would be saved. */
  text: string;
  held: readonly Held[];
  /** The changes from disk that the text lacks, oldest first. Saving it would erase them. */
  missed: readonly DiskChange[];
}

export type Move = [from: DocumentPath, to: DocumentPath];

export const isSameControl = (a: Control, b: Control): boolean =>
  Boolean(a.isName) === Boolean(b.isName) && isSame(a.path, b.path);

/** The version with the changes that it has missed, up to the first that conflicts with it. */
export function caughtUp(version: Version, onDisk: string): Version {
  let { text, missed } = version;
  while (missed[0]) {
    // Changes in a row are tried as one, since the file may only have been empty or broken on the way.
    const row = missed.findIndex(({ to }, at) => to !== missed[at + 1]?.from) + 1;
    const { from } = missed[0];
    const upTo = (count: number): string | undefined =>
      merge(from, text, (missed[count - 1] as DiskChange).to);
    const whole = upTo(row);
    const merged = whole ?? (row > 1 ? upTo(1) : undefined);
    if (merged === undefined) break;
    [text, missed] = [merged, missed.slice(whole === undefined ? 1 : row)];
  }
  return { text, held: version.held, missed: text === onDisk ? [] : missed };
}

/** Held typing follows a rename. It goes when its place does, or when its value is set in another way. */
export function stillHeld(held: readonly Held[], before: Json | undefined, after: Json, move?: Move): Held[] {
  return held.flatMap((each) => {
    const isMoved = move && isWithin(each.path, move[0]);
    if (isMoved && each.isName && each.path.length === move[0].length) return [];
    const path = isMoved ? [...move[1], ...each.path.slice(move[0].length)] : each.path;
    const isGone = path.some(
      (_, at) =>
        valueAt(before, each.path.slice(0, at + 1)) !== undefined &&
        valueAt(after, path.slice(0, at + 1)) === undefined,
    );
    const old = valueAt(before, each.path);
    const isReplaced = !each.isName && typeof old !== "object" && !isSame(old, valueAt(after, path));
    return isGone || isReplaced ? [] : [{ ...each, path }];
  });
}
