import { expect, test } from "vitest";
import { Folder, graphOf } from "./support.ts";

const ASK = graphOf({ ask: { type: "human", prompt: "Go on?", next: { go: [] } } });

test.each([
  ["convert ask --force", "Without -o"],
  ["author poem --force --mock drafts.json", "Without -o"],
  ["compile ask --target langgraph --no-entry", "for --target ts"],
  ["run ask --store memory --durability power", "keeps nothing"],
])("graph %s is refused, since a flag would do nothing", async (line, advice) => {
  const folder = new Folder({ "ask.graph.yaml": ASK, "drafts.json": {} });
  expect(await folder.graph(...line.split(" "))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(advice),
  });
});

test("a resume in one namespace does not answer the run of another", async () => {
  const folder = new Folder({ "ask.graph.yaml": ASK });
  await folder.graph("run", "ask", "--id", "one", "--namespace", "acme");
  const resumeIn = (namespace: string) =>
    folder.graph("resume", "one", "--answer", "go", "--namespace", namespace);
  expect(await resumeIn("other")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('namespace "other"'),
  });
  expect((await resumeIn("acme")).code).toBe(0);
});
