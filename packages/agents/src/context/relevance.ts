const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
/** The start of a text tells what it is about, and segmenting a long one is slow. */
const MOST_CHARACTERS = 4000;

export function cosine(
  a: readonly number[] | undefined,
  b: readonly number[] | undefined,
): number | undefined {
  if (!a || a.length !== b?.length) return undefined;
  const dot = (x: readonly number[], y: readonly number[]): number =>
    x.reduce((sum, value, at) => sum + value * (y[at] as number), 0);
  return dot(a, b) / (Math.sqrt(dot(a, a) * dot(b, b)) || 1);
}

function wordsOf(text: string): Set<string> {
  const segments = [...segmenter.segment(text.slice(0, MOST_CHARACTERS).toLowerCase())];
  return new Set(segments.filter(({ isWordLike }) => isWordLike).map(({ segment }) => segment));
}

interface Meaning {
  text: string;
  vector?: number[];
}

/** How near each candidate is to the question: by embeddings if all have one, or else by the rare words that they share. */
export function relevance(question: Meaning, candidates: readonly Meaning[]): number[] {
  const near = candidates.map(({ vector }) => cosine(question.vector, vector));
  if (!near.includes(undefined)) return near as number[];
  const words = candidates.map(({ text }) => wordsOf(text));
  const scores = words.map(() => 0);
  for (const word of wordsOf(question.text)) {
    const holders = words.flatMap((each, at) => (each.has(word) ? at : []));
    for (const at of holders)
      scores[at] = (scores[at] as number) + Math.log((words.length + 1) / holders.length);
  }
  return scores;
}
