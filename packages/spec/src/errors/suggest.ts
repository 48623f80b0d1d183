import { distance } from "fastest-levenshtein";

const MOST_LISTED = 12;

const letters = (word: string): string => [...word].sort().join("");
const simplify = (word: string): string => word.toLowerCase().replace(/[-_]/g, "");

/** The known name that `word` is most likely a slip for. */
export function nearest(word: string, known: Iterable<string>): string | undefined {
  const typed = simplify(word);
  let best: string | undefined;
  let bestDistance = Math.max(1, Math.floor(typed.length / 3)) + 1;
  for (const name of known) {
    const candidate = simplify(name);
    let edits = distance(typed, candidate);
    // Two swapped letters are one slip, though they take two edits.
    if (edits === 2 && letters(typed) === letters(candidate)) edits = 1;
    if (edits < bestDistance && edits < candidate.length) [best, bestDistance] = [name, edits];
  }
  return best;
}

/** A sentence to add to a message, with its leading space: the near miss, or else what there is. */
export function didYouMean(word: string, known: Iterable<string>): string {
  const names = [...known];
  const match = nearest(word, names);
  if (match !== undefined) return ` Did you mean "${match}"?`;
  return names.length > 0 && names.length <= MOST_LISTED ? ` Use one of: ${names.join(", ")}.` : "";
}
