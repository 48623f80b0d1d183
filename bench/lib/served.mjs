// A server on SQLite for bench/server.mjs to call: node --expose-gc served.mjs FOLDER AT_ONCE TOKENS
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sqlite } from "@graph/plugin-sqlite";
import { graphServer } from "@graph/server";

const [dir, atOnce, tokens] = process.argv.slice(2);
let release;
const everyone = new Promise((resolve) => {
  release = resolve;
});
let arrived = 0;

/** Each reply stops half way until that many have begun, so the runs truly overlap. */
const provider = {
  apiVersion: 1,
  name: "bench",
  async *stream({ messages }) {
    for (let at = 0; at < Number(tokens); at++) {
      if (at === Math.floor(tokens / 2)) {
        if (++arrived >= Number(atOnce)) release();
        await everyone;
      }
      yield { type: "text", text: `${messages.at(-1).content}.${at} ` };
      await sleep(1);
    }
    yield { type: "finish", reason: "stop", usage: { inputTokens: 1, outputTokens: Number(tokens) } };
  },
};

const server = await graphServer({
  dir,
  token: false,
  runtime: { providers: [provider], store: sqlite(join(dir, "runs.db")) },
});
process.on("message", () => {
  globalThis.gc();
  process.send(process.memoryUsage());
});
process.on("disconnect", () => server.close());
process.send(await server.listen());
