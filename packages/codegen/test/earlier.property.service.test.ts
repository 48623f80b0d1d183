import { compile } from "@graph/codegen";
import { run } from "@graph/runtime";
import fc from "fast-check";
import { expect, test } from "vitest";

const GRAPHS = Number(process.env.RANDOM_GRAPHS ?? 250);

function random(seed: number) {
  const numbers = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 251 });
  let drawn = 0;
  const draw = (): number => numbers[drawn++ % numbers.length] / 10_000;
  const below = (limit: number): number => Math.floor(draw() * limit);
  return Object.assign(draw, { below, pick: <T>(items: T[]): T => items[below(items.length)] });
}

/** Forks, joins, choices, loops and failures. With seven nodes at most, each list of earlier ones is spelt out. */
function randomGraph(draw) {
  const ids = Array.from({ length: 3 + draw.below(5) }, (_, at) => `n${at}`);
  const some = (among) => (among.length === 0 ? [] : [...new Set([draw.pick(among), draw.pick(among)])]);
  const nodes = ids.map((id, at) => {
    const onward = () => some(ids.slice(at + 1, at + 4));
    const rest = {
      type: "code",
      join: draw.pick([undefined, undefined, "any"]),
      on_failure: draw() < 0.1 ? "skip" : undefined,
    };
    const when = draw.pick([undefined, undefined, undefined, "visit > 1"]);
    if (draw() < 0.7) return [id, { ...rest, when, next: onward() }];
    return [
      id,
      { ...rest, max_visits: 2, on_exhausted: "leave", next: { again: some(ids), leave: onward() } },
    ];
  });
  return {
    graph: 1,
    start: [...new Set(["n0", ...(draw() < 0.3 ? some(ids) : [])])],
    nodes: Object.fromEntries(nodes),
  };
}

test("a result whose type has no null is there whenever the handler runs", async () => {
  let promises = 0;
  for (let seed = 0; seed < GRAPHS; seed++) {
    const draw = random(seed);
    const graph = randomGraph(draw);
    const compiled = await compile(JSON.stringify(graph), { file: "g.yaml" }).catch((error) => {
      expect(error.code).toBe("invalid-graph");
    });
    const types = compiled?.files.find(({ path }) => path.endsWith("types.ts"))?.content;
    if (!types) continue;
    const broken: string[] = [];
    const lists = Array.from(
      types.matchAll(/results: ResultsAfter<Results, (.*)>/g),
      ([, list]) => list.match(/n\d/g) ?? [],
    );
    const handlers = Object.entries(graph.nodes).map(([id, node], at) => [
      id,
      async (_, { results }) => {
        promises += lists[at].length;
        broken.push(
          ...lists[at].filter((earlier) => results[earlier] === null).map((earlier) => `${earlier} at ${id}`),
        );
        for (let turns = draw.below(4); turns > 0; turns--) await new Promise(setImmediate);
        if (node.on_failure && draw() < 0.5) throw new Error("skipped");
        return { choice: draw.pick(["again", "leave"]) };
      },
    ]);
    await run(JSON.stringify(graph), "go", { handlers: Object.fromEntries(handlers) });
    expect(broken, JSON.stringify(graph)).toEqual([]);
  }
  expect(promises).toBeGreaterThan(GRAPHS);
}, 600_000);
