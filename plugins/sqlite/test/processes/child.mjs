// A process that uses the built packages as an application would, on its parent's orders.
import { once } from "node:events";
import { appendFileSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { sqlite } from "@graph/plugin-sqlite";
import { createRuntime } from "@graph/runtime";
import { worldOf } from "./world.mjs";

let runtime;

/** A file whose name ends in .url holds the address of a database. */
async function storeAt(path) {
  if (!path.endsWith(".url")) return sqlite(path);
  return (await import("@graph/plugin-postgres")).postgres(readFileSync(path, "utf8"));
}

async function open(path, { hangAt, paceMs, maxSleepSeconds, user }) {
  await runtime?.close();
  if (user !== undefined) process.setuid(user);
  let count = 0;
  const world = worldOf(async (effect) => {
    // A file has it even if the process is killed on the next line.
    appendFileSync(`${path}.effects`, `${JSON.stringify(effect)}\n`);
    process.send({ effect });
    if (hangAt && new RegExp(hangAt).test(effect.label)) await once(process, "disconnect");
    if (paceMs) await sleep(count++ % paceMs);
  });
  runtime = createRuntime({ ...world, store: await storeAt(path), maxSleepSeconds });
}

process.on("message", async ({ serial, method, args, at = 0 }) => {
  // Spinning starts two processes closer together than timers do.
  while (Date.now() < at);
  try {
    const call = method.split(".").reduce((owner, name) => owner[name], runtime ?? {}) ?? open;
    process.send({ serial, value: await call(...args) });
  } catch ({ code, message }) {
    process.send({ serial, error: { code, message } });
  }
});
process.on("disconnect", () => process.exit());
