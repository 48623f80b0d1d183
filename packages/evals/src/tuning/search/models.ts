import { getOwn } from "@graph/spec/json";
import { isCheaper, isGain, keepsScore } from "../rules.ts";
import { withChange } from "../source/changes.ts";
import type { Site } from "../source/sites.ts";
import type { Candidate } from "./candidate.ts";
import type { Search } from "./search.ts";

/** The listed models that a node could be given. One whose model a template chooses is left alone. */
export function otherModels({ settings, models }: Site, listed: readonly string[]): string[] {
  if (settings.model?.includes("{{")) return [];
  return [...new Set(listed)].filter(
    (name) => name !== settings.model && (name.includes("/") || getOwn(models, name)),
  );
}

/** For each node in turn, the cheapest model that keeps the best score. */
export async function chooseModels(search: Search, listed: readonly string[]): Promise<void> {
  const { trials } = search;
  const rows = [...search.compare, ...search.learn.filter((row) => !search.shown.has(row))];
  // Each node is held to the best score so far, so that small losses do not add up.
  let standard = trials.best;
  for (const site of search.sites) {
    const names = otherModels(site, listed);
    const current = trials.best;
    if (names.length === 0 || !(await trials.attempt(current, rows))) continue;
    const options: Candidate[] = [current];
    for (const value of names) {
      const candidate = await search.candidate(withChange(current.changes, { site, key: "model", value }));
      if (!(await trials.attempt(candidate, rows, current))) continue;
      search.tried(`${value} for ${site.names[0]}`, candidate);
      options.push(candidate);
      if (candidate.cost(rows) === null || current.cost(rows) === null)
        search.note(
          'A model with no price cannot be chosen for being cheaper. Give it a "price" in the graph\'s "models".',
        );
    }
    const [strongest] = options.toSorted((a, b) => b.mean(rows) - a.mean(rows)) as [Candidate];
    const isStronger = isGain(strongest.against(standard, rows));
    if (isStronger) standard = strongest;
    const fallback = isStronger ? strongest : current;
    const [cheapest] = options
      .filter(
        (option) =>
          isCheaper(option.cost(rows), fallback.cost(rows)) && keepsScore(option.against(standard, rows)),
      )
      .sort((a, b) => (a.cost(rows) as number) - (b.cost(rows) as number));
    trials.best = cheapest ?? fallback;
  }
}
