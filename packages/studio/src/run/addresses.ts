import { href } from "../shell/router.ts";

/** The list of runs, with the conditions that have a value. */
export function runsHref(query: Record<string, string | undefined>): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length === 0 ? href("runs") : `${href("runs")}?${new URLSearchParams(given)}`;
}

export const compareHref = (first: string, second: string): string => href("runs", first, "compare", second);
