import type { Checkpoint } from "./cache.ts";
import type { Entry } from "./entry.ts";
import { hashOf, type Summariser } from "./summaries.ts";

const CHECKPOINT_TOKENS = 1024;
const MOST_BYTES = 64_000;
const FOLD =
  "Write one summary of this conversation, for someone who must carry it on without the messages. Include the earlier summary if there is one. Keep names, numbers, decisions and open questions. Write only the summary.";

/**
 * The checkpoint that stands for the start of `entries`, with only those in `covered`. An edit or a removal there
 * rules it out. If `isCut`, it may also cover older entries, which `history_limit` has left behind.
 */
export function findCheckpoint(
  { cache, scope }: Summariser,
  entries: readonly Entry[],
  isCut: boolean,
): Checkpoint | undefined {
  const hashes = entries.map(hashOf);
  for (const { covered, text } of cache.checkpoints(scope)) {
    for (let from = 0; from < (isCut ? covered.length : 1); from++) {
      if (covered[from] !== hashes[0]) continue;
      const overlap = covered.slice(from);
      if (overlap.every((hash, at) => hash === hashes[at])) return { covered: overlap, text };
    }
  }
  return undefined;
}

/** Adds the entries that follow a checkpoint to it, as many at a time as the model has room for. */
export async function fold(
  { helper, cache, scope }: Summariser,
  earlier: Checkpoint | undefined,
  entries: readonly Entry[],
  roomTokens: number,
): Promise<Checkpoint | undefined> {
  let checkpoint = earlier;
  for (let next = 0; next < entries.length; ) {
    const parts = checkpoint ? [`Earlier summary: ${checkpoint.text}`] : [];
    const covered = [...(checkpoint?.covered ?? [])];
    for (let bytes = 0; next < entries.length && bytes < Math.min(MOST_BYTES, roomTokens * 1.5); ) {
      const entry = entries[next++] as Entry;
      parts.push(`${entry.role}: ${entry.text}`);
      covered.push(hashOf(entry));
      bytes += Buffer.byteLength(entry.text) + 12;
    }
    const text = await helper.ask(
      FOLD,
      parts.join("\n\n"),
      Math.min(CHECKPOINT_TOKENS, Math.ceil(roomTokens / 4)),
    );
    if (!text) break;
    checkpoint = { covered, text };
    cache.keepCheckpoint(scope, checkpoint);
  }
  return checkpoint;
}
