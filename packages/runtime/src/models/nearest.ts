/** Runs of this many letters match a word in its other forms, and need no spaces between words. */
const PIECE = 4;
/** The start of a long text says enough of what it is about. */
const MOST_CHARACTERS = 20_000;

function piecesOf(text: string): Set<string> {
  const pieces = new Set<string>();
  const plain = text.slice(0, MOST_CHARACTERS).normalize().toLowerCase();
  for (const word of plain.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []) {
    const marked = ` ${word} `;
    for (let at = 0; at === 0 || at + PIECE <= marked.length; at++) pieces.add(marked.slice(at, at + PIECE));
  }
  return pieces;
}

/**
 * Gives a function that picks the `count` items whose prompts are most like a text, by TF-IDF on parts of words. The
 * nearest comes last, since a model leans to what it has seen last.
 */
export function prepareNearest<Item extends { prompt: string }>(
  items: readonly Item[],
  count: number,
): (text: string) => Item[] {
  const entries = items.map((item) => ({ item, pieces: [...piecesOf(item.prompt)] }));
  const holders = new Map<string, number>();
  for (const piece of entries.flatMap(({ pieces }) => pieces))
    holders.set(piece, (holders.get(piece) ?? 0) + 1);
  const weigh = (pieces: readonly string[]): number =>
    pieces.reduce(
      (sum, piece) => sum + Math.log((items.length + 1) / (holders.get(piece) as number)) ** 2,
      0,
    );
  const measured = entries.map((entry) => ({ ...entry, length: Math.sqrt(weigh(entry.pieces)) || 1 }));

  return (text) => {
    const asked = piecesOf(text);
    return measured
      .map(({ item, pieces, length }) => ({
        item,
        likeness: weigh(pieces.filter((piece) => asked.has(piece))) / length,
      }))
      .sort((a, b) => b.likeness - a.likeness)
      .slice(0, count)
      .map(({ item }) => item)
      .reverse();
  };
}
