import { createRuntime, load } from "@graph/runtime";
import { check } from "@graph/spec";
import { expect, test } from "vitest";
import { type Random, random } from "./random.ts";

const GRAPHS = Number(process.env.RANDOM_GRAPHS ?? 300);

function randomGraph(draw: Random): object {
  const ids = Array.from({ length: 3 + draw.below(5) }, (_, at) => `n${at}`);
  const nodes = ids.map((id, at) => {
    const some = (): string[] => ids.slice(at + 1).filter((_, far) => draw() < (far ? 0.3 : 0.7));
    const join = draw() < 0.1 ? "any" : "auto";
    if (at === ids.length - 1 || draw() < 0.1) return [id, { type: "output", value: id, next: some() }];
    if (draw() < 0.4) return [id, { type: "transform", value: id, join, next: some() }];
    const back = draw() < 0.25 ? [ids[draw.below(at + 1)]] : [];
    const bound = back.length > 0 ? { max_visits: 2, on_exhausted: "p" } : {};
    return [id, { type: "code", join, next: { p: some(), q: [...back, ...some()] }, ...bound }];
  });
  return { graph: 1, nodes: Object.fromEntries(nodes) };
}

test("a run that takes a choice which is warned of fails with no-output", { timeout: 600_000 }, async () => {
  let taken = 0;
  for (let seed = 0; seed < GRAPHS; seed++) {
    const draw = random(seed);
    const text = JSON.stringify(randomGraph(draw));
    const { plan, diagnostics } = await check(text);
    const warned = diagnostics.filter(({ code }) => code === "no-output").map(({ message }) => message);
    if (!plan || warned.length === 0) continue;
    const graph = await load(JSON.parse(text));
    for (let run = 0; run < 6; run++) {
      let isDoomed = false;
      const choose = (id: string) => () => {
        const choice = draw.pick(["p", "q"]);
        isDoomed ||= warned.some((message) => message.includes(`"${id}" chooses "${choice}"`));
        return { choice };
      };
      const handlers = Object.fromEntries(plan.nodes.map(({ id }) => [id, choose(id)]));
      const result = await createRuntime({ handlers }).run(graph, "x");
      if (!isDoomed) continue;
      taken++;
      expect(result, text).toMatchObject({ status: "failed", error: { code: "no-output" } });
    }
  }
  expect(taken).toBeGreaterThan(GRAPHS / 20);
});
