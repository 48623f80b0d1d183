import type { Turn } from "../extensions/store.ts";

export type PlacedTurn = Turn & { position: number };

/**
 * Those that count of a thread's turns, less the first `after`: a rewind takes back all between the length that it names
 * and itself. They follow the thread as it was at the length `from`.
 */
export function standingTurns(
  turns: readonly Turn[],
  after: number,
): { standing: PlacedTurn[]; from: number } {
  const standing: PlacedTurn[] = [];
  let from = after + turns.length;
  while (from > after) {
    const turn = turns[from - after - 1] as Turn;
    standing.push({ ...turn, position: from - 1 });
    from = turn.rewindsTo ?? from - 1;
  }
  return { standing: standing.reverse(), from };
}
