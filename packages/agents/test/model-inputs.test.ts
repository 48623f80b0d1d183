import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { linesOf, queue } from "./orders.ts";
import { failure, has, listing, PAY, PAYER, paying } from "./payer.ts";
import { echo, eventually, Home, said } from "./support.ts";

test.each([
  ["is refused", failure(400)],
  ["crashes the server", failure(500)],
  ["can never fit the rate limit", failure(429, "Request too large for this model.")],
])("an input that %s is found among good ones, which are each answered once", async (_, reply) => {
  let isMended = false;
  const good = Array.from({ length: 12 }, (_, at) => `n${at}`);
  const home = queue(new Home(), good.toSpliced(4, 0, "BAD"));
  await home.lead((request) => (has(request, "BAD") && !isMended ? reply : listing(request)));
  const answered = () => home.texts("a/out").join(" ").split(/\s+/);
  await eventually(() => expect(answered()).toEqual(good));
  expect(await home.status()).toMatchObject({ pending: 0, setAside: [{ path: home.at("a/in/5.txt") }] });
  isMended = true;
  await home.ask("ReloadConfig");
  await eventually(() => expect(answered()).toEqual([...good, "BAD"]));
});

test.each([
  ["by default", {}],
  ["with no room for history", { history_limit: 1 }],
  ["with no output folder", { output: undefined }],
])("%s, no finished call is repeated when a turn is split or an input is tried again", async (_, keys) => {
  let isMended = false;
  const home = queue(new Home(PAY), ["order1 BAD", "order2"]);
  await home.lead(
    (request) =>
      has(request, "BAD") && has(request, "tool: ") && !isMended ? failure(400) : paying(request),
    { a: { ...PAYER, ...keys } },
  );
  await home.logs(/1\.txt is set aside.*Answered/s);
  isMended = true;
  await home.ask({ Retry: { agent: "a" } });
  await home.logs(/Answered.*Answered/s);
  expect(linesOf(home).map((line) => JSON.parse(line).text)).toEqual(["order1", "order2"]);
});

test("a tool's result that the model refuses does not fail later inputs", async () => {
  const home = queue(new Home(PAY), ["order1"]);
  await home.lead((request) => (has(request, "receipt") ? failure(400) : paying(request)), { a: PAYER });
  await home.becomes({ state: "failed", pending: 0 });
  for (const count of [1, 2]) {
    home.write(`a/in/next${count}.txt`, `n${count}`);
    expect((await home.outputs(count)).at(-1)).toBe(`n${count}`);
  }
  expect(said(home.chats.at(-1))).toContainEqual(expect.stringMatching(/^tool: .*This call finished/));
  expect((await home.status()).setAside).toHaveLength(1);
});

test("new input waits for an open approval and its call", async () => {
  const home = queue(new Home(PAY), ["order1"]);
  await home.lead(paying, { a: { ...PAYER, approve_tools: true } });
  await home.becomes({ state: "waiting" });
  const { run, waiting } = await home.status();
  home.write("a/in/2.txt", "two");
  await home.becomes({ pending: 2 });
  await home.ask({ Answer: { run, id: waiting[0].id, answer: { choice: "approve" } } });
  await home.becomes({ state: "idle", pending: 0 });
  expect([home.texts("a/out").join(" "), linesOf(home).length]).toEqual(["order1 two", 1]);
});

test("an exempt input that is too large is set aside", async () => {
  const home = queue(queue(new Home(), ["word ".repeat(5000)], "a/pinned"), ["one"]);
  const agent = { inputs: ["a/pinned", "a/in"], excluded_from_summary: ["a/pinned"] };
  await home.lead(echo, { a: agent }, { provider: { max_seq_len: 2000 } });
  expect(await home.outputs(1)).toEqual(["re one"]);
  await home.becomes({ setAside: [expect.objectContaining({ path: home.at("a/pinned/1.txt") })] });
});

test("each file that is passed over is logged once, whether it was there or comes later", async () => {
  const home = new Home({ "a/in/early.bak": "one", "a/system/logo.bin": Buffer.from([0xff, 0]) });
  await home.lead(echo, { a: {}, b: { inputs: ["a/out"] } });
  const write = (): void => {
    for (const [name, content] of Object.entries({
      "empty.txt": "",
      "blank.txt": " \n",
      ".hidden": "two",
      "latin.txt": Buffer.from([0x63, 0xe9]),
      "folder/deep.txt": "three",
    }))
      home.write(`a/in/${name}`, content);
  };
  write();
  symlinkSync("nowhere", home.at("a/in/link.txt"));
  await home.run();
  const names = () => home.log.flatMap((line) => /left out\. ".*\/(.*?)"/.exec(line)?.[1] ?? []).sort();
  const expected = [
    ".hidden",
    "blank.txt",
    "early.bak",
    "empty.txt",
    "folder",
    "latin.txt",
    "link.txt",
    "logo.bin",
  ];
  await eventually(() => expect(names()).toEqual(expected));
  await home.leader.close();
  await home.start();
  write();
  home.write("a/in/good.txt", "good");
  await home.outputs(2);
  expect(names()).toEqual(expected);
});
