import { digest } from "../digest.ts";
import type { Cache, Summary } from "./cache.ts";
import type { Entry } from "./entry.ts";
import { cosine } from "./relevance.ts";

/** What compression needs of a model. Each gives undefined if it fails, which leaves the original in place. */
export interface Helper {
  ask(system: string, prompt: string, maxTokens: number): Promise<string | undefined>;
  embed(text: string): Promise<number[] | undefined>;
}

export interface Summariser {
  helper: Helper;
  cache: Cache;
  scope: string;
}

const SUMMARY_TOKENS = 256;
const DOMAIN_DISTANCE = 0.35;
const SUMMARISE =
  "Summarise the message in one or two sentences. Keep names, numbers and decisions. Write only the summary.";
const NAME_DOMAIN = "Name the topic of the note in one to three words. Write only the name.";
const EXTRACT =
  "You get an old message, its summary, and a new question. If the summary has all that the question needs from the message, write ENOUGH. If not, write only the missing details.";

export const hashOf = ({ role, text }: Entry): string => digest(`${role}\n${text}`);

export async function summarise(summariser: Summariser, entry: Entry): Promise<Summary | undefined> {
  const { helper, cache } = summariser;
  const text = await helper.ask(SUMMARISE, entry.text, SUMMARY_TOKENS);
  if (!text) return undefined;
  const vector = await helper.embed(text);
  const summary = { domain: await file(summariser, text, vector), text, vector };
  cache.keepSummary(hashOf(entry), summary);
  return summary;
}

/** Puts a summary in the nearest domain, or in one that the model names. */
async function file(
  { helper, cache, scope }: Summariser,
  text: string,
  vector: number[] | undefined,
): Promise<string> {
  const domains = cache.domains(scope);
  const [nearest] = domains
    .map((domain) => ({ ...domain, distance: 1 - (cosine(vector, domain.centre) ?? -1) }))
    .sort((a, b) => a.distance - b.distance);
  let name = nearest && nearest.distance <= DOMAIN_DISTANCE ? nearest.name : undefined;
  if (name === undefined) {
    const known = domains.slice(0, 20).map((domain) => domain.name);
    const system =
      known.length > 0 ? `${NAME_DOMAIN} Use one of these if it fits: ${known.join(", ")}.` : NAME_DOMAIN;
    const words = (await helper.ask(system, text, 16))?.toLowerCase().match(/[\p{L}\p{M}\p{N}-]{1,30}/gu);
    name = words?.slice(0, 3).join(" ") ?? "general";
  }
  const { size = 0, centre } = domains.find((domain) => domain.name === name) ?? {};
  const isComparable = vector && centre?.length === vector.length;
  const mean = isComparable
    ? vector.map((value, at) => ((centre[at] as number) * size + value) / (size + 1))
    : vector;
  cache.keepDomain(scope, { name, size: size + 1, centre: mean ?? centre });
  return name;
}

/** What the question needs from the entry and its summary lacks. Empty if that is nothing. */
export async function detailsFor(
  { helper, cache }: Summariser,
  entry: Entry,
  summary: Summary,
  question: string,
): Promise<string> {
  const key = [hashOf(entry), digest(question)] as const;
  const known = cache.details(...key);
  if (known !== undefined) return known;
  const prompt = `Question:\n${question.slice(0, 2000)}\n\nSummary:\n${summary.text}\n\nMessage:\n${entry.text}`;
  const answer = await helper.ask(EXTRACT, prompt, SUMMARY_TOKENS);
  if (answer === undefined) return "";
  const details = /^\W*enough\b/i.test(answer) ? "" : answer;
  cache.keepDetails(...key, details);
  return details;
}
