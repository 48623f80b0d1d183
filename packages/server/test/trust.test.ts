import { expect, onTestFinished, test, vi } from "vitest";
import { graphOf, serve, until, write } from "./support.ts";

const saying = (value) => graphOf({ a: { type: "output", value } }, { vars: { to: "a" } });

test("an id that is sent with another request is a conflict, and a file's edit is none", async () => {
  const { dir, send, ok } = await serve({ "g.graph.json": saying("first") });
  const [file, text] = [{ id: "1", path: "g.graph.json" }, JSON.stringify(saying("posted"))];
  const other = JSON.stringify(saying("other"));
  const pairs = [
    [file, { vars: { to: "b" } }],
    [{ id: "2", text }, { text: other }],
    [{ id: "3", path: "g.graph.json", text }, { text: other }],
  ];
  for (const [first, change] of pairs) {
    const { output } = await ok("POST api/runs", first);
    expect((await send("POST api/runs", { ...first, ...change })).status).toBe(409);
    expect((await ok("POST api/runs", first)).output).toBe(output);
  }
  for (const edited of [other, "{ broken"]) {
    write(dir, { "g.graph.json": edited });
    expect((await ok("POST api/runs", file)).output).toBe("first");
  }
});

test("no answer of the server has a credential, and the run works with it", async () => {
  vi.stubEnv("MY_TOKEN", "made-up-token");
  onTestFinished(() => void vi.unstubAllEnvs());
  const nodes = {
    get: { type: "command", command: ["printenv", "MY_TOKEN"], next: "ask" },
    ask: { type: "human", prompt: "{{ previous.stdout }}?", next: { yes: "end" } },
    end: { type: "output", value: ["{{ results.get.stdout }}", "{{ size(results.get.stdout) }}"] },
  };
  const { ok, events } = await serve({ "g.graph.json": graphOf(nodes, { input: { note: "string" } }) });
  const answers = [
    await ok("POST api/runs", { id: "r", path: "g.graph.json", input: "made-up-token" }),
    await ok("GET api/waits"),
    await ok("POST api/runs/r/answer", { answer: "yes" }),
    await ok("GET api/runs/r"),
    await until(await events("api/runs/r/events")),
  ];
  expect(answers[2].output).toEqual(["${MY_TOKEN}", "made-up-token".length]);
  for (const answer of answers) expect(JSON.stringify(answer)).toContain("${MY_TOKEN}");
  expect(JSON.stringify(answers)).not.toMatch(/made-up|\uFDD0/);
});
