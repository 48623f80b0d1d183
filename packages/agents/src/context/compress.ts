import type { Agent } from "../config/agent.ts";
import type { Summary } from "./cache.ts";
import { findCheckpoint, fold } from "./checkpoint.ts";
import { type Conversation, type Entry, tokensIn } from "./entry.ts";
import { relevance } from "./relevance.ts";
import { detailsFor, hashOf, type Summariser, summarise } from "./summaries.ts";

export interface Compressed {
  system: Entry[];
  checkpoint?: string;
  history: Entry[];
}

/** In tokens: the model's context, and what the messages may take of it. */
export interface Space {
  context: number;
  room: number;
}

/** Each is a model call that the turn waits for. The rest are made by later turns. */
const MOST_NEW_SUMMARIES = 16;
const MOST_EXTRACTS = 3;
/** A summary of less would save nothing. */
const SHORTEST_TOKENS = 40;

/** `open` is called only if there is something to compress, so that a short history leaves no cache behind. */
export async function compress(
  agent: Agent,
  system: Entry[],
  { history, latest, isCut }: Conversation,
  { context, room }: Space,
  open: () => Summariser,
): Promise<Compressed> {
  const { threshold, inverse_probability: base } = agent.compression;
  const limit = agent.context_checkpoint_limit
    ? Math.min(agent.context_checkpoint_limit / 4, room / 2)
    : Infinity;
  const foldable = history.filter((entry) => !entry.isExempt && entry.role !== "system");
  const mayFold = tokensIn(foldable) >= limit || (isCut && limit < Infinity);
  let checkpoint = mayFold ? findCheckpoint(open(), foldable, isCut) : undefined;
  const unfolded = (): Entry[] => foldable.slice(checkpoint?.covered.length ?? 0);
  const present = (): Entry[] => {
    const folded = new Set(foldable.slice(0, checkpoint?.covered.length ?? 0));
    return history.filter((entry) => !folded.has(entry));
  };

  const fullness = tokensIn([...system, ...present(), ...latest, { text: checkpoint?.text ?? "" }]) / context;
  const isDue = (depth: number): boolean =>
    (1 - base ** depth) * Math.min(1, 0.1 + 0.9 * fullness) > threshold;
  const skills = system.filter((entry) => entry.isSkill && agent.system_prompt_mode === "summarized");
  const due = [
    ...unfolded()
      .reverse()
      .filter((_, depth) => isDue(depth)),
    ...(isDue(history.length) ? skills : []),
  ].filter((entry) => tokensIn([entry]) >= SHORTEST_TOKENS);
  const question = latest.map(({ text }) => text).join("\n");
  const notes = due.length > 0 ? await notesOn(due, question, agent, open()) : new Map<Entry, string>();
  const shown = (entries: Entry[]): Entry[] =>
    entries.map((entry) => ({ ...entry, text: notes.get(entry) ?? entry.text }));

  for (const parts of [3, 2, 1]) {
    const rest = unfolded();
    if (tokensIn(shown(rest)) < limit) break;
    checkpoint = await fold(open(), checkpoint, rest.slice(0, Math.ceil(rest.length / parts)), room);
  }

  // Where there is no room for all the notes, those least to the point go first.
  const kept = new Set(present());
  let excess = tokensIn([...shown([...system, ...kept]), ...latest]) - room * 0.7;
  for (const [entry, text] of [...notes].reverse())
    if (excess > 0 && kept.delete(entry)) excess -= tokensIn([{ text }]);
  return { system: shown(system), checkpoint: checkpoint?.text, history: shown([...kept]) };
}

/** What stands for each entry, the most relevant first. */
async function notesOn(
  entries: Entry[],
  question: string,
  agent: Agent,
  summariser: Summariser,
): Promise<Map<Entry, string>> {
  const found: { entry: Entry; summary: Summary }[] = [];
  let allowance = MOST_NEW_SUMMARIES;
  for (const entry of entries) {
    let summary = summariser.cache.summary(hashOf(entry));
    if ((!summary || Math.random() < agent.compression.resummarize_probability) && allowance-- > 0) {
      const made = await summarise(summariser, entry);
      if (!made) allowance = 0;
      summary = made ?? summary;
    }
    if (summary) found.push({ entry, summary });
  }
  const vector = question && found.length > 0 ? await summariser.helper.embed(question) : undefined;
  const scores = relevance(
    { text: question, vector },
    found.map(({ entry, summary }) => ({ text: `${summary.text}\n${entry.text}`, vector: summary.vector })),
  );
  const ranked = found
    .map((each, at) => ({ ...each, score: scores[at] as number }))
    .sort((a, b) => b.score - a.score);

  const notes = new Map<Entry, string>();
  for (const [rank, { entry, summary, score }] of ranked.entries()) {
    const details =
      rank < MOST_EXTRACTS && score > 0 ? await detailsFor(summariser, entry, summary, question) : "";
    const note = `[${summary.domain}] ${summary.text}${details && `\n${details}`}`;
    if (note.length < entry.text.length) notes.set(entry, note);
  }
  return notes;
}
