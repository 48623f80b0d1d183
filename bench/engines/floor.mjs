// What each workload costs with no engine at all.
import { setTimeout as sleep } from "node:timers/promises";

const addOne = async ({ n }) => ({ n: n + 1 });
const double = async (item) => item * 2;

export function chain(length) {
  const nodes = Array.from({ length }, () => addOne);
  return async () => {
    let value = { n: 0 };
    for (const node of nodes) value = await node(value);
    return value.n;
  };
}

export function loop(passes) {
  return async () => {
    let value = { n: 0 };
    while (value.n < passes) value = await addOne(value);
    return value.n;
  };
}

export function fanOut(items) {
  return () => Promise.all(items.map(double));
}

export function uneven(slow, quick) {
  const inTurn = async () => (await sleep(quick, 1)) + (await sleep(quick, 1)) + (await sleep(quick, 1));
  return async () => {
    const [one, three] = await Promise.all([sleep(slow, 1), inTurn()]);
    return one + three;
  };
}

export async function appends(texts, path, durability) {
  const { DatabaseSync } = await import("@photostructure/sqlite");
  const connection = new DatabaseSync(path);
  connection.exec(`
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = ${durability === "power" ? "FULL" : "NORMAL"};
    PRAGMA fullfsync = ${durability === "power"};
    CREATE TABLE log (id INTEGER PRIMARY KEY, text TEXT)`);
  const insert = connection.prepare("INSERT INTO log (text) VALUES (?)");
  const write = async (step) => texts[step];
  return async () => {
    const log = [];
    while (log.length < texts.length) {
      const text = await write(log.length);
      insert.run(text);
      log.push(text);
    }
    connection.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    connection.close();
    return log;
  };
}
