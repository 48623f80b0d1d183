import { utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { eventually, Home } from "./support.ts";

test("an input that settles while the leader looks through its folder is taken", async () => {
  const names = Array.from({ length: 300 }, (_, n) => `note-${n}-end`);
  const home = new Home(Object.fromEntries(names.map((name) => [`a/in/${name}.txt`, name])));
  // One settles every 2 ms, so some do so during the scan.
  const first = Date.now() - 700;
  for (const [n, name] of names.entries()) {
    const time = (first + 2 * n) / 1000;
    utimesSync(home.at(`a/in/${name}.txt`), time, time);
  }
  await home.lead({ text: "Read." }, { a: {} }, { settle_ms: 600 });
  await eventually(() => {
    const sent = JSON.stringify(home.server.requests.map(({ body }) => body));
    expect(names.filter((name) => !sent.includes(name))).toEqual([]);
  });
});
