export type Fact = { fact: string; at: number };

/** Words that begin with so many of the same letters count as one, as "allergy" and "allergic" do. */
const STEM = 5;
/** In scripts without spaces, each character is a word. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{M}\p{N}])+/gu;

export function wordsOf(text: string): Set<string> {
  const plain = text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "");
  const stemOf = (word: string): string =>
    /\d/.test(word) ? word : word.replace(/(?<=...)s$/, "").slice(0, STEM);
  return new Set(plain.match(WORD)?.map(stemOf));
}

const known = new WeakMap<Fact, Set<string>>();

function wordsIn(fact: Fact): Set<string> {
  const words = known.get(fact) ?? wordsOf(fact.fact);
  known.set(fact, words);
  return words;
}

/**
 * The `most` facts that best match some words, of which a rare one counts for more. The latest fill the places that
 * are left, so a small memory is given whole even if it has the answer in other words.
 */
export function bestMatches<Entry extends [string, Fact]>(
  entries: readonly Entry[],
  query: ReadonlySet<string>,
  most: number,
): Entry[] {
  const counts = new Map<string, number>();
  const matched = entries.map((entry) => {
    const words = query.size === 0 ? [] : [...wordsIn(entry[1])].filter((word) => query.has(word));
    for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
    return { entry, words: words.sort() };
  });
  const weight = (word: string): number => Math.log(1 + entries.length / (counts.get(word) as number));
  return matched
    .map(({ entry, words }) => ({ entry, score: words.reduce((sum, word) => sum + weight(word), 0) }))
    .reverse()
    .sort((a, b) => b.score - a.score || b.entry[1].at - a.entry[1].at)
    .slice(0, most)
    .map(({ entry }) => entry);
}
