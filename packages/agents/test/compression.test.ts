import { expect, test } from "vitest";
import type { Received } from "../../providers/test/strict/server.ts";
import { Home, latest, said } from "./support.ts";

const RULES = "Follow the house rules.";
const isTurn = (request: Received): boolean => said(request)[0].includes(RULES);
const asking = (home: Home, start: string): Received[] =>
  home.chats.filter((request) => said(request)[0].startsWith(`system: ${start}`));
const lastTurn = (home: Home): string => said(home.chats.findLast(isTurn) as Received).join("\n");

/** It has no embeddings, so relevance goes by words. */
function model(request: Received) {
  if (request.path.endsWith("embeddings")) return { http: { status: 404 } };
  const [system] = said(request);
  const [topic] = /topic\d+\w*/.exec(latest(request).split("Message:").at(-1) as string) ?? [];
  if (system.startsWith("system: Summarise")) return { text: `About ${topic}.` };
  if (system.startsWith("system: Name")) return { text: "Notes" };
  if (system.startsWith("system: You get")) return { text: `Details of ${topic}.` };
  if (system.startsWith("system: Write one"))
    return { text: `Folded ${latest(request).match(/topic\d+\w*/g)}.` };
  return { text: "Done." };
}

function withHistory(count: number, words: number): Home {
  const home = new Home({ "a/system/rules.md": RULES });
  home.write("a/facts/fact.txt", `The exempt fact. ${"stays ".repeat(60)}End of fact.`, 2000);
  for (let at = 0; at < count; at++)
    home.write(`a/${at % 2 ? "out" : "in"}/${at}.txt`, `topic${at} ${"word ".repeat(words)}`, 1000 - at);
  return home;
}

const agent = (keys: object) => ({
  a: {
    inputs: ["a/in", "a/facts"],
    excluded_from_summary: ["a/facts"],
    compression: { threshold: 0.3, inverse_probability: 0.8, resummarize_probability: 0 },
    ...keys,
  },
});

test("a short history is left alone", async () => {
  const home = await withHistory(14, 60).lead(model, agent({}));
  await home.run();
  expect([home.chats.length, home.names("a/.agent_context")]).toEqual([1, []]);
});

test("older turns become notes, the best match gets its details, and only an edit is summarised again", async () => {
  const home = await withHistory(14, 150).lead(model, agent({}), { provider: { max_seq_len: 4096 } });
  await home.run("Remind me of topic4");
  expect(lastTurn(home)).toContain("user: [notes] About topic4.\nDetails of topic4.");
  expect(lastTurn(home)).toContain("user: [notes] About topic2.\nassistant");
  expect(lastTurn(home)).toMatch(/house rules.*The exempt fact.*End of fact.*topic13 word word/s);

  await home.leader.close();
  home.write("a/out/3.txt", `topic3edited ${"word ".repeat(150)}`, 997);
  await home.start();
  await home.run("And topic2");
  expect(lastTurn(home)).toContain("About topic3edited.");
  const summarised = asking(home, "Summarise").map(latest);
  expect(summarised).toEqual([...new Set(summarised)]);
  expect(home.server.refusals).toEqual([]);
});

test("with embeddings, a summary joins the nearest domain without asking for a name", async () => {
  const home = await withHistory(14, 150).lead(
    (request) => (request.path.endsWith("embeddings") ? {} : model(request)),
    agent({}),
    { provider: { max_seq_len: 4096 } },
  );
  await home.run();
  expect(asking(home, "Summarise").length).toBeGreaterThan(5);
  expect(asking(home, "Name")).toHaveLength(1);
});

test("a checkpoint stands for the oldest turns in later requests, until one of them changes", async () => {
  const home = await withHistory(12, 60).lead(model, agent({ context_checkpoint_limit: 3000 }));
  await home.run();
  await home.run();
  expect(lastTurn(home)).toMatch(
    /house rules.*so far:\nFolded topic0,topic1,topic2,topic3\..*End of fact.*topic4 word/s,
  );
  expect(lastTurn(home)).not.toContain("topic0 word");
  expect(asking(home, "Write one")).toHaveLength(1);

  await home.leader.close();
  home.write("a/out/1.txt", `topic1edited ${"word ".repeat(60)}`, 999);
  await home.start();
  await home.run();
  expect(lastTurn(home)).toContain("Folded topic0,topic1edited");
});

test("the request fits even if compression fails and the input is too long by itself", async () => {
  const home = await withHistory(40, 100).lead(
    (request) => (request.body.messages && isTurn(request) ? { text: "Done." } : { http: { status: 400 } }),
    agent({ sampling: { max_len: 200 } }),
    { provider: { max_seq_len: 1024 } },
  );
  await home.run(`Start. ${"語".repeat(5000)} Finish.`);
  expect(lastTurn(home)).toMatch(
    /house rules.*The exempt fact.*End of fact.*Start\. 語+\n\[…\]\n語+ Finish\.$/s,
  );
  expect(Buffer.byteLength(lastTurn(home)) / 3).toBeLessThan(1024 - 200);
});

test("a model with less room than it claims is sent less", async () => {
  const refusal = {
    status: 400,
    body: { error: { message: "The request exceeds the available context size." } },
  };
  const home = await withHistory(14, 60).lead(
    (request) => (said(request).join().length > 2500 ? { http: refusal } : { text: "Done." }),
    agent({ sampling: { max_len: 100 } }),
  );
  expect(await home.run()).toBe("Done.");
  expect(lastTurn(home)).toMatch(/house rules.*End of fact.*topic13/s);
});

test("a server that cuts the prompt is sent less, and its first answers are dropped", async () => {
  const cut = {
    system_fingerprint: "fp_ollama",
    choices: [{ delta: { content: "Guessed." }, finish_reason: "stop" }],
    usage: { prompt_tokens: 2048, completion_tokens: 2 },
  };
  const home = await new Home().lead(
    (request) => (said(request).join().length > 9000 ? { events: [cut] } : { text: "Done." }),
    { a: { sampling: { max_len: 100 } } },
  );
  expect(await home.run("word ".repeat(4000))).toBe("Done.");
  expect(home.chats.length).toBeGreaterThan(1);
});

test("instructions that leave no room are refused, and never cut", async () => {
  const home = await new Home({ "a/system/long.md": "rule ".repeat(2000) }).lead(
    model,
    { a: {} },
    {
      provider: { max_seq_len: 1024 },
    },
  );
  await expect(home.run()).rejects.toThrow("raise max_seq_len");
  expect(home.chats).toEqual([]);
});
