import { byteLength } from "@graph/spec/plan";
import type { Row } from "../../types.ts";
import { groupBy, type Random, shuffled } from "../random.ts";
import type { Site } from "../source/sites.ts";
import { completed, type Lesson } from "./lessons.ts";
import type { Exchange, Search } from "./search.ts";

const FEWEST_KINDS = 4;
const MOST_EXAMPLES = 100;
const MOST_BYTES = 24_000;

const bytesOf = ({ prompt, answer }: Exchange): number => byteLength([prompt, answer]);

/** One node's lessons, in rounds that each have every kind once, in a new order. A model leans to what it has seen last. */
export class Supply {
  readonly site: Site;
  readonly #search: Search;
  readonly #random: Random;
  readonly #kinds: number;
  readonly #lessons: Lesson[];
  readonly #completed = new Map<Lesson, Lesson | undefined>();

  constructor(search: Search, site: Site, lessons: readonly Lesson[]) {
    const own = new Set(site.settings.examples?.map(({ prompt }) => prompt));
    const fresh = groupBy(lessons, ({ prompt }) => prompt).flatMap(([first]) =>
      first && !own.has(first.prompt) ? first : [],
    );
    this.site = site;
    this.#search = search;
    this.#random = search.random(`examples ${site.names[0]}`);
    const kinds = groupBy(shuffled(fresh, this.#random), ({ kind }) => kind);
    // Labels that hardly repeat, such as sums, are no kinds.
    this.#kinds = kinds.length * 1.5 > fresh.length ? 1 : kinds.length;
    this.#lessons = inRounds(kinds, this.#random);
  }

  /** A larger set begins with the smaller. */
  take(perKind: number): Promise<Lesson[]> {
    return this.#fill([], this.#lessons, perKind * Math.max(FEWEST_KINDS, this.#kinds));
  }

  /** After these, as many as there is room for. */
  takeAll<Taken extends Exchange = Lesson>(start: readonly Taken[] = []): Promise<(Taken | Lesson)[]> {
    return this.#fill(start, this.#lessons, Infinity);
  }

  /** With the lessons of these rows too, each at a random place. */
  async extend(taken: readonly Lesson[], rows: ReadonlySet<Row>): Promise<Lesson[]> {
    const wanted = this.#lessons.filter(({ row }) => rows.has(row));
    const mixed = [...taken];
    for (const lesson of (await this.#fill(taken, wanted, 2 * taken.length)).slice(taken.length))
      mixed.splice(Math.floor(this.#random() * (mixed.length + 1)), 0, lesson);
    return mixed;
  }

  async #fill<Taken extends Exchange>(
    start: readonly Taken[],
    offered: readonly Lesson[],
    count: number,
  ): Promise<(Taken | Lesson)[]> {
    const taken: (Taken | Lesson)[] = [...start];
    let room = taken.reduce((left, lesson) => left - bytesOf(lesson), MOST_BYTES);
    for (const next of offered) {
      if (taken.length >= Math.min(count, MOST_EXAMPLES)) break;
      if (bytesOf(next) > room) continue;
      if (!this.#completed.has(next))
        this.#completed.set(next, await completed(this.#search, this.site, next));
      const lesson = this.#completed.get(next);
      if (!lesson) continue;
      taken.push(lesson);
      room -= bytesOf(lesson);
    }
    return taken;
  }
}

function inRounds(kinds: readonly Lesson[][], random: Random): Lesson[] {
  // Those that need no further call come first.
  const lists = kinds.map((kind) =>
    kind.toSorted((a, b) => Number(Boolean(a.corrected)) - Number(Boolean(b.corrected))),
  );
  const rounds = Math.max(0, ...lists.map(({ length }) => length));
  return Array.from({ length: rounds }, (_, round) =>
    shuffled(
      lists.flatMap((list) => list[round] ?? []),
      random,
    ),
  ).flat();
}
