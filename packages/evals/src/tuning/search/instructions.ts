import { scanTemplate } from "@graph/spec/plan";
import { ROUNDING } from "../../report/statistics.ts";
import type { Row } from "../../types.ts";
import type { Random } from "../random.ts";
import { isPromising } from "../rules.ts";
import { withChange } from "../source/changes.ts";
import type { Site } from "../source/sites.ts";
import { modelOf } from "./ask.ts";
import type { Candidate } from "./candidate.ts";
import { type Instructions, rewrite } from "./rewriter.ts";
import type { Search } from "./search.ts";

// Follows GEPA (Agrawal and others, 2025, arXiv:2507.19457), without its merging of candidates.

export const MINIBATCH = 8;
const MOST_ROUNDS = 24;

/** A prompt with fewer words of its own only passes its values on. */
const FEWEST_WORDS = 3;

/** The texts that instruct. A node that has none may be given a system prompt. */
export function instructionsOf(sites: readonly Site[]): Instructions[] {
  return sites.flatMap((site) => {
    const { system, prompt = "" } = site.settings;
    const own = scanTemplate(prompt)
      .parts.filter((part) => typeof part === "string")
      .join(" ");
    const words = [...new Intl.Segmenter("en", { granularity: "word" }).segment(own)];
    const instructs = words.filter(({ isWordLike }) => isWordLike).length >= FEWEST_WORDS;
    const keys: Instructions["key"][] = !instructs ? ["system"] : system ? ["system", "prompt"] : ["prompt"];
    return keys.map((key) => ({ site, key }));
  });
}

export const roundsFor = (texts: number): number => (texts === 0 ? 0 : Math.min(MOST_ROUNDS, 4 + 4 * texts));

/** Each round rewrites one text of one candidate, and keeps the result if it does better on the rows that were read. */
export async function rewriteInstructions(search: Search, rewriter: string | undefined): Promise<void> {
  const { trials, compare } = search;
  let texts = instructionsOf(search.sites).filter(({ site }) => rewriter ?? modelOf(search, site));
  const start = trials.best;
  const pool = [start];
  const random = search.random("parents");
  const batches = minibatches(search);
  const [rounds, patience] = [roundsFor(texts.length), 2 + texts.length];

  for (let round = 0, fruitless = 0; round < rounds && fruitless < patience; round++) {
    if (texts.length === 0 || trials.best.mean(compare) === 1) return;
    const parent = pickParent(pool, compare, random);
    const rows = await batches(parent);
    fruitless++;
    if (!rows) continue;
    const text = texts[round % texts.length] as Instructions;
    const value = await rewrite(search, text, parent, rows, rewriter);
    // A model that rambles on to its limit is not up to this, and each try costs the most that one can.
    if (value === null && rewriter === undefined && !trials.wasLimited) {
      const model = modelOf(search, text.site);
      texts = texts.filter(({ site }) => modelOf(search, site) !== model);
      search.note(
        `The model "${model}" could not rewrite instructions. Name a stronger one with --rewriter.`,
      );
    }
    if (typeof value !== "string") continue;
    const child = await search.candidate(withChange(parent.changes, { ...text, value }));
    if (pool.includes(child) || !(await trials.attempt(child, rows))) continue;
    if (child.mean(rows) <= parent.mean(rows) + ROUNDING) continue;
    if (!(await trials.attempt(child, compare, parent))) continue;
    search.tried(`new instructions for ${text.site.names[0]}`, child);
    pool.push(child);
    if (child.mean(compare) <= trials.best.mean(compare)) continue;
    fruitless = 0;
    if (isPromising(child.against(start, compare))) trials.best = child;
  }
}

/** Goes round the rows, and gives the next few on which a candidate has something to learn. */
function minibatches({ learn, trials }: Search): (parent: Candidate) => Promise<Row[] | undefined> {
  const size = Math.min(MINIBATCH, learn.length);
  let next = 0;
  return async (parent) => {
    for (let seen = 0; seen < learn.length; seen += size) {
      const rows = Array.from({ length: size }, () => learn[next++ % learn.length] as Row);
      if (!(await trials.attempt(parent, rows))) return undefined;
      if (parent.mean(rows) < 1) return rows;
    }
    return undefined;
  };
}

/** One from the Pareto front, the more likely the more rows it is best on. The best on average alone would soon be stuck. */
function pickParent(pool: readonly Candidate[], rows: readonly Row[], random: Random): Candidate {
  const all = pool.map((candidate) => ({ candidate, scores: candidate.scores(rows) }));
  const covers = (a: number[], b: number[]): boolean => a.every((score, at) => score >= (b[at] as number));
  const front = all.filter(
    ({ scores }) => !all.some((other) => covers(other.scores, scores) && !covers(scores, other.scores)),
  );
  const tickets = rows.flatMap((_, at) => {
    const top = Math.max(...front.map(({ scores }) => scores[at] as number));
    return front.filter(({ scores }) => scores[at] === top);
  });
  return tickets[Math.floor(random() * tickets.length)]?.candidate as Candidate;
}
