import { readEvaluation, Summary } from "@graph/evals/internal";
import { compileSchema } from "@graph/spec/plan";
import { expect, test } from "vitest";
import { project, vendor } from "../../evals/test/vendor.ts";
import { serve } from "./support.ts";

/** The big model is wrong on row 1. The small one is wrong on rows 2 and 5, and fails on row 4. */
async function evaluated() {
  const { dir, file, run } = project({
    rows: ["a", "b", "c", "d", "e", "f".repeat(5000)],
    keys: `scores: { same: { if: output == row.text }, short: { if: size(output) < 9 } }
variants: { now: {}, cheap: { model: small } }`,
  });
  const shop = vendor(({ prompt, model }) => {
    if (model === "small" && prompt === "e") throw new Error("Refused");
    return (model === "big" ? "b" : "cf").includes(prompt[0]) ? "no" : prompt;
  });
  const ended = await run(shop);
  return {
    ...(await serve(dir, { runtime: { providers: [shop.provider] } })),
    ...ended,
    file,
    shop,
    again: () => run(shop),
  };
}

test("an evaluation has the figures that the command line prints", async () => {
  const { ok, id, file, results, earlier } = await evaluated();
  expect((await ok("GET api/evaluations")).evaluations).toMatchObject([
    { id, path: "it.eval.yaml", status: "ended", rows: 6, variants: ["now", "cheap"] },
  ]);
  const summary = new Summary(await readEvaluation(file));
  for (const result of results) summary.add(result.variant, result);
  const printed = JSON.parse(JSON.stringify(summary.report({ id, earlier }).variants));
  const { variants } = await ok(`GET api/evaluations/${id}`);
  expect(variants.map(({ scores }) => scores.same.mean)).toEqual([5 / 6, 3 / 6]);
  expect(printed).toMatchObject(
    variants.map(({ graph: _graph, model: _model, medianLatencyMs, ...same }) => ({
      ...same,
      latencyMs: { median: medianLatencyMs },
    })),
  );
  expect((await ok("GET api/forecast?path=it.graph.yaml")).typical).toMatchObject({
    runs: 6,
    cost: { median: 0.01 },
  });
});

test("the responses fit the OpenAPI document", async () => {
  const { ok, id, results } = await evaluated();
  const { paths } = await ok("GET openapi.json");
  const own = Object.keys(paths).filter((path) => /evaluations|forecast/.test(path));
  expect(own).toHaveLength(5);
  for (const path of own) {
    const url = path
      .slice(1)
      .replace("{id}", id)
      .replace("{name}", results[0].runId)
      .replace("forecast", "$&?path=it.graph.yaml");
    const { schema } = paths[path].get.responses[200].content["application/json"];
    expect(compileSchema(schema)(await ok(`GET ${url}`)).problems, path).toEqual([]);
  }
});

test("rows come by page, the worse first, and by filter", async () => {
  const { ok, send, id } = await evaluated();
  const page = (query = "") => ok(`GET api/evaluations/${id}/rows?${query}`);
  const order = async (query: string) => (await page(query)).rows.map(({ row }) => row);
  const { rows, counts } = await page();
  expect(counts).toEqual({ all: 6, worse: 3, better: 1, failed: 1 });
  expect(rows.map(({ row, change }) => `${row} ${change}`)).toEqual([
    "4 worse",
    "2 worse",
    "5 worse",
    "0 same",
    "1 better",
    "3 same",
  ]);
  expect(rows[1]).toMatchObject({
    values: { text: "c" },
    results: [
      { variant: "now", output: "c" },
      { variant: "cheap", output: "no" },
    ],
  });
  expect(rows[2].values.text).toHaveLength(601);
  expect(await order("offset=2&limit=2")).toEqual([5, 0]);
  expect(await order("show=better&score=short")).toEqual([5]);
  expect(await order("show=failed")).toEqual([4]);
  expect(await order("variant=now&limit=2")).toEqual([1, 5]);
  expect(await order("offset=99")).toEqual([]);
  for (const query of ["variant=dear", "score=other", "show=some", "limit=101"])
    expect((await send(`GET api/evaluations/${id}/rows?${query}`)).status).toBe(422);
  for (const path of ["none", "20300101000000000-abcdef/rows", `${id}/runs/1-5`, `${id}/runs/x`])
    expect((await send(`GET api/evaluations/${path}`)).status).toBe(404);
});

test("a row's run can be read, shows nothing cached as spent, and cannot be resumed or forked", async () => {
  const { ok, send, again, shop } = await evaluated();
  const { id } = await again();
  const [kept, failed] = (await ok(`GET api/evaluations/${id}/rows`)).rows[0].results;
  const read = await ok(`GET api/evaluations/${id}/runs/${kept.run}`);
  expect(read).toMatchObject({
    run: { status: "ok", output: "e", input: { text: "e" }, usage: { cost: 0 } },
    plan: { name: "it" },
  });
  expect(read.events.at(-1).event).toBe("run_end");
  const { run } = await ok(`GET api/evaluations/${id}/runs/${failed.run}`);
  expect(run.status).toBe("failed");
  const sent = shop.requests.length;
  expect((await send(`POST api/runs/${run.id}/resume`, {})).status).toBe(404);
  expect((await send(`POST api/runs/${run.id}/fork`, { from: "echo" })).status).toBe(404);
  expect([shop.requests.length, (await ok("GET api/runs")).runs]).toEqual([sent, []]);
});
