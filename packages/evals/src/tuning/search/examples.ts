import { featuresOf } from "@graph/spec/plan";
import { ROUNDING } from "../../report/statistics.ts";
import type { Row } from "../../types.ts";
import { isPromising } from "../rules.ts";
import { type Change, type WrittenExample, withChange, withoutChange } from "../source/changes.ts";
import type { Site } from "../source/sites.ts";
import type { Candidate } from "./candidate.ts";
import { type Lesson, lessonsOf } from "./lessons.ts";
import type { Exchange, Search } from "./search.ts";
import { Supply } from "./supply.ts";

/** The sizes that are tried, as examples of each kind of answer. */
export const PER_KIND: readonly number[] = [1, 3, 6];
/** How many are sent when each prompt gets those nearest to it. */
const NEAREST = 12;

/** An example has a prompt and an answer alone. It would teach these nodes to answer without their tools, files or past. */
export function takesExamples({ node, settings }: Site): boolean {
  const { tools = [], handoff, attach = [], isResident } = featuresOf(node);
  return tools.length + attach.length === 0 && !handoff && !isResident && settings.history === undefined;
}

type Chosen = Map<Site, Lesson[]>;

/** Tries ever more examples, on all nodes at once, since one node's gain may show only with another's. */
export async function chooseExamples(search: Search): Promise<void> {
  const { trials, compare, learn } = search;
  const start = trials.best;
  const sites = search.sites.filter(takesExamples);
  if (sites.length === 0 || start.mean(compare) === 1 || !(await trials.attempt(start, learn))) return;

  const supplies: Supply[] = [];
  for (const site of sites) supplies.push(new Supply(search, site, await lessonsOf(search, site, start)));
  const tried = new Set([start]);
  let best: { candidate: Candidate; chosen: Chosen } | undefined;

  async function attempt(choose: (supply: Supply) => Promise<Lesson[]>, nearest?: number): Promise<void> {
    if (best?.candidate.mean(compare) === 1) return;
    const chosen: Chosen = new Map();
    for (const supply of supplies) chosen.set(supply.site, await choose(supply));
    const changes = changesFor(chosen, nearest);
    if (nearest && !changes.some(({ maxExamples }) => maxExamples)) return;
    const candidate = await search.candidate([...start.changes, ...changes]);
    if (tried.has(candidate)) return;
    tried.add(candidate);
    if (!(await trials.attempt(candidate, compare, best?.candidate ?? start))) return;
    const count = [...chosen.values()].flat().length;
    search.tried(
      `${nearest ? `the nearest ${nearest} of ` : ""}${count} example${count === 1 ? "" : "s"}`,
      candidate,
    );
    if (best) {
      const lead = best.candidate.against(candidate, compare);
      // A longer fixed set must be clearly better, since the nearest are fewer to send and will have more to choose from.
      const isShorter = nearest && [...best.chosen.values()].some(({ length }) => length > nearest);
      if (isShorter ? isPromising(lead) : lead.mean >= -ROUNDING) return;
    }
    best = { candidate, chosen };
    if (isPromising(candidate.against(start, compare))) trials.best = candidate;
  }

  for (const perKind of PER_KIND) await attempt((supply) => supply.take(perKind));
  if (!best) return;

  // The rows that it still gets wrong have the most to teach.
  const { candidate: sized, chosen } = best;
  const rest = learn.filter((row) => !rowsIn(chosen).has(row));
  if (
    sized.mean(compare) < 1 &&
    sized.mean(compare) > start.mean(compare) &&
    (await trials.attempt(sized, rest))
  ) {
    const missed = new Set(rest.filter((row) => sized.mean([row]) < 1));
    await attempt((supply) => supply.extend(chosen.get(supply.site) ?? [], missed));
  }
  if (trials.best !== start) await attempt((supply) => supply.takeAll(), NEAREST);

  const lean = await withoutIdleChanges(search, best.candidate);
  if (!isPromising(lean.against(start, compare)) && trials.best === start) return;
  trials.best = lean;
  for (const row of rowsIn(best.chosen)) search.shown.add(row);
}

const rowsIn = (chosen: Chosen): Set<Row> => new Set([...chosen.values()].flat().map(({ row }) => row));

const written = (lessons: readonly Exchange[]): WrittenExample[] =>
  lessons.map(({ prompt, answer }) => ({ prompt, answer }));

const changesFor = (chosen: Chosen, nearest = Infinity): Extract<Change, { key: "examples" }>[] =>
  [...chosen]
    .filter(([, lessons]) => lessons.length > 0)
    .map(([site, lessons]) => ({
      site,
      key: "examples",
      value: written(lessons),
      // The examples that a node has are meant for every prompt.
      ...(lessons.length > nearest && !site.settings.examples && { maxExamples: nearest }),
    }));

/** Once nothing is left to compare, the rows that served for that join the examples from which the nearest are sent. */
export async function addComparedRows(search: Search): Promise<void> {
  const { trials, compare } = search;
  const teacher = trials.best;
  let { changes } = teacher;
  for (const change of teacher.changes) {
    if (change.key !== "examples" || change.maxExamples === undefined) continue;
    const { site, value } = change;
    const known = new Set(value.map(({ prompt }) => prompt));
    const lessons = await lessonsOf({ ...search, learn: compare }, site, teacher);
    const supply = new Supply(
      search,
      site,
      lessons.filter(({ prompt }) => !known.has(prompt)),
    );
    changes = withChange(changes, { ...change, value: written(await supply.takeAll(value)) });
  }
  trials.best = await search.candidate(changes);
}

/** Takes out each change that the score does not need. It may only cost, or even harm. */
export async function withoutIdleChanges(search: Search, whole: Candidate): Promise<Candidate> {
  const { trials, compare } = search;
  let lean = whole;
  for (const change of whole.changes) {
    // The examples are in the words of the new prompt.
    if (
      change.key === "prompt" &&
      lean.changes.some(({ site, key }) => site === change.site && key === "examples")
    )
      continue;
    const without = await search.candidate(withoutChange(lean.changes, change));
    if (!(await trials.attempt(without, compare, lean))) continue;
    if (without.mean(compare) >= lean.mean(compare) - ROUNDING) lean = without;
  }
  return lean;
}
