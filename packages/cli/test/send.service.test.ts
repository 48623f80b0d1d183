import { expect, test } from "vitest";
import { commandsIn, eventually, Folder, graphOf } from "./support.ts";

const FILES = {
  "pid.mjs": "export const pid = () => process.pid;",
  "g.graph.json": graphOf({
    pay: { type: "receive", signal: "paid", output: { amount: "number" }, next: "post" },
    post: { type: "receive", signal: "sent", next: "pid" },
    pid: { type: "code", run: "./pid.mjs#pid" },
  }),
};

test("with no server, the line that run prints sends the signal and goes on with the run", async () => {
  const folder = new Folder({ ...FILES, "data.json": '"by post"' });
  const first = await folder.graph("run", "g", "--id", "r");
  expect([first.code, first.stderr]).toEqual([
    3,
    expect.stringContaining('"pay" waits for the signal "paid".'),
  ]);
  const refused = await folder.shell(`echo '{"amount":"1"}' | node $GRAPH send r paid - --json`);
  expect([refused.code, refused.json.error.code]).toEqual([2, "invalid-signal"]);

  const sent = await folder.shell(commandsIn(first.stderr)[0]);
  expect([sent.code, sent.stderr]).toEqual([
    0,
    expect.stringContaining('"post" waits for the signal "sent".'),
  ]);
  const last = ["send", "r", "sent", "--data-file", "data.json", "--key", "k"];
  expect((await folder.graph(...last, "--json")).json).toMatchObject({
    status: "ok",
    results: { post: "by post" },
  });
  expect(await folder.graph(...last)).toMatchObject({
    code: 0,
    stderr: 'Run r has had this "sent" already.\n',
  });
});

test("a server that is up goes on with the run", async () => {
  const folder = new Folder(FILES);
  await folder.graph("run", "g", "--id", "r");
  await folder.graph("send", "r", "sent", "--no-resume");
  const server = folder.start("serve", "--no-token", "--port", "0");
  await server.says("http");
  expect((await folder.graph("send", "r", "paid", '{"amount":1}', "--no-resume")).code).toBe(0);
  await eventually(async () =>
    expect((await folder.graph("runs", "show", "r", "--json")).json).toMatchObject({
      output: server.child.pid,
    }),
  );
});
