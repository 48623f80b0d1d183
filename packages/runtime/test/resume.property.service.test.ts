import { load } from "@graph/runtime";
import { expect, test } from "vitest";
import { randomGraph, world } from "./random-runs.ts";
import { random } from "./support.ts";

const GRAPHS = Number(process.env.RANDOM_GRAPHS ?? 14);

test("a journal cut anywhere resumes to the same result, and repeats only the work in flight", async () => {
  const kinds = new Set();
  for (let seed = 0; seed < GRAPHS; seed++) {
    const draw = random(seed);
    const source = await load(randomGraph(draw, seed % 2));
    const whole = world(draw);
    const expected = await whole.finish(await whole.runtime.run(source, "go", { id: "r" }));
    expect(expected.status).toBe("ok");
    const journal = JSON.parse(JSON.stringify(await whole.runtime.events("r")));
    const isFinishedCall = ({ event }) => ["model_reply", "tool_result", "step"].includes(event);
    expect(whole.did).toHaveLength(journal.filter(isFinishedCall).length);

    for (let length = 1; length <= journal.length; length++) {
      const kept = journal.slice(0, length);
      kinds.add(kept.at(-1).event);
      const { store, runtime, did, finish } = world(draw);
      store.release(store.create(whole.store.get("r"), source.plan, kept));
      const where = `graph ${seed}, cut after ${length}`;
      expect(await finish(await runtime.resume("r", { answers: {} })), where).toEqual(expected);

      const finished = kept.filter(isFinishedCall);
      expect(did.length, where).toBe(whole.did.length - finished.length);
      expect(
        finished.filter(({ task, call }) => did.includes(`r:${task}:${call}`)),
        where,
      ).toEqual([]);
    }
  }
  const everyKind =
    "start result failure retry delay wake expand prompt model_call model_reply tool_call tool_result step wait answer run_pause run_resume control";
  expect([...kinds]).toEqual(expect.arrayContaining(everyKind.split(" ")));
}, 600_000);
