import { expect, test } from "vitest";
import { linesOf, queue } from "./orders.ts";
import { failure, has, PAY, PAYER, paying } from "./payer.ts";
import { echo, Home, said } from "./support.ts";

test.each([500, 429, 401])(
  "an outage with status %i sets nothing aside, and ends by itself",
  async (status) => {
    let isDown = true;
    const home = queue(queue(new Home(PAY), ["order1", "order2"]), ["other"], "b/in");
    await home.lead(
      (request) =>
        isDown && (!request.body.tools || has(request, "receipt")) ? failure(status) : paying(request),
      { a: PAYER, b: {} },
    );
    for (const name of ["a", "b"]) await home.becomes({ state: "failed", setAside: [] }, name);
    await expect(home.run()).rejects.toThrow(`HTTP ${status}`);
    isDown = false;
    expect([await home.outputs(1), await home.outputs(1, "b/out")]).toEqual([
      [expect.stringMatching(/^order1\s+order2$/)],
      ["other"],
    ]);
    expect(linesOf(home)).toHaveLength(2);
    expect(home.log.filter((line) => line.startsWith("a: The turn failed"))).toHaveLength(1);
  },
);

test("a changed agent is told of the calls of a turn that waited for an outage to end", async () => {
  let isDown = true;
  const home = queue(new Home(PAY), ["order1"]);
  await home.lead((request) => (isDown && has(request, "receipt") ? failure(503) : paying(request)), {
    a: PAYER,
  });
  await home.becomes({ state: "failed", pending: 1 });
  home.configure({ a: { ...PAYER, prompt: "New." } });
  await home.ask("ReloadConfig");
  isDown = false;
  expect([await home.outputs(1), linesOf(home).length]).toEqual([["order1"], 1]);
  expect(said(home.chats.at(-1))[0]).toContain("New.");
});

test("a session's next turn is told of the calls of one that failed, until it starts over", async () => {
  let isDown = true;
  const home = await new Home(PAY).lead(
    (request) =>
      isDown && (!request.body.tools || has(request, "receipt")) ? failure(500) : paying(request),
    { a: PAYER },
  );
  const chat = (...texts: string[]) =>
    home.ask({
      SessionChat: {
        session_id: "s",
        model: "a",
        steps: texts.map((content) => ({ role: "user", content })),
      },
    });
  for (const _ of [1, 2]) await expect(chat("order1")).rejects.toThrow("failed");
  expect(linesOf(home)).toHaveLength(1);
  await home.ask({ SessionReset: { session_id: "s" } });
  await expect(chat("order1")).rejects.toThrow("failed");
  isDown = false;
  await chat("order1", "order2");
  expect(said(home.chats.at(-1)).filter((line) => line === "tool: receipt")).toHaveLength(2);
  expect(
    linesOf(home)
      .join()
      .match(/order\d/g),
  ).toEqual(["order1", "order1", "order2"]);
});

test("an input that brings the server down each time is set aside", async () => {
  let isDown = false;
  const home = queue(new Home(), ["BAD", "good"]);
  await home.lead((request) => {
    // It stays down for one more request.
    const fails = isDown || said(request).join().includes("BAD");
    isDown = fails && !isDown;
    return fails ? { http: { status: 502 } } : echo(request);
  });
  expect(await home.outputs(1)).toEqual(["re good"]);
  expect((await home.status()).setAside).toMatchObject([{ path: home.at("a/in/1.txt") }]);
});
