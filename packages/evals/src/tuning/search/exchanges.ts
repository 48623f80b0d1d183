import { describeChoices, FALLBACK_REASON } from "@graph/runtime/internal/evaluations";
import { isObject, toText } from "@graph/spec/json";
import type { RowResult } from "../../types.ts";
import type { Site } from "../source/sites.ts";
import type { Exchange, Search } from "./search.ts";

/** A node's visits in a run, in order. The words that the runtime adds to a prompt about choices are taken off. */
export async function exchangesAt(
  { session }: Search,
  site: Site,
  { runId }: RowResult,
): Promise<Exchange[]> {
  const guidance = site.node.choices && `\n\n${describeChoices(site.node.choices)}`;
  return (await session.exchanges(runId))
    .filter(({ node }) => site.names.includes(node))
    .map(({ prompt, answer }) => {
      const end = guidance ? prompt.lastIndexOf(guidance) : -1;
      // A gate's `fallback` is not its model's answer.
      const isFallback = isObject(answer) && toText(answer.reason).startsWith(FALLBACK_REASON);
      return { prompt: end < 0 ? prompt : prompt.slice(0, end), answer: isFallback ? null : answer };
    });
}

/** The nodes that the best candidate's runs have asked a model. Others are scripted, or on a branch that no row takes. */
export async function sitesInUse({ session, trials, sites, compare }: Search): Promise<Site[]> {
  const asked = new Set<string>();
  const isAsked = ({ names }: Site): boolean => names.some((name) => asked.has(name));
  for (const { runId } of trials.best.runsOf(compare)) {
    if (sites.every(isAsked)) break;
    for (const { node } of await session.exchanges(runId)) asked.add(node);
  }
  return sites.filter(isAsked);
}
