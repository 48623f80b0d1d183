import { existsSync } from "node:fs";
import type { Home } from "./support.ts";

const shell = (line: string, next: string) => ({
  type: "command",
  command: ["sh", "-c", line],
  cwd: ".",
  stdin: "{{ input.task }}",
  next,
});

/** The agent that is the graph of `orders`. */
export const CLERK = { model: undefined, graph: "orders.graph.yaml" };

/** A graph that notes each order in `paid`, and then goes through `middle` to its answer. */
export const orders = (middle: object, rest: object = {}) => ({
  graph: 1,
  ...rest,
  nodes: {
    pay: shell("cat >> paid; echo >> paid", "middle"),
    middle: { next: "done", ...middle },
    done: { type: "output", value: "did {{ input.task }}" },
  },
});

/** Fails an order with BAD in it, until there is a file `mended`. */
export const CHECK = shell("test -e mended || ! grep -q BAD", "done");

export const linesOf = (home: Home, name = "paid"): string[] =>
  existsSync(home.at(name)) ? home.read(name).split("\n").filter(Boolean) : [];

/** Writes `1.txt`, `2.txt` and so on, as files that were there before the leader. */
export function queue(home: Home, texts: string[], folder = "a/in"): Home {
  for (const [at, text] of texts.entries()) home.write(`${folder}/${at + 1}.txt`, text, 1000 - at / 10);
  return home;
}
