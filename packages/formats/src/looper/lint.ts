import { didYouMean } from "@graph/spec/errors";
import type { Place } from "@graph/spec/internal";
import type { LooperGraph, LooperNode } from "./graph.ts";
import { pathsIn } from "./template.ts";

const OF_INBOX = ["inputs", "data"];
const OF_RUN = ["results", "results_data"];

interface Read {
  node: LooperNode;
  root: string;
  key: string | undefined;
  place: Place;
}

/** Warns of nodes, variables and state that nothing reads, and of reads that are always blank. */
export function lint({ nodes, vars, place }: LooperGraph): void {
  const reads = nodes.flatMap(readsOf);
  const read = new Set(reads.map(({ root, key }) => (key === undefined ? root : `${root}.${key}`)));
  const isRead = (root: string, key: string): boolean => read.has(root) || read.has(`${root}.${key}`);
  const takeAll = new Set(
    reads.flatMap(({ node, root, key }) =>
      root === "input" || (OF_INBOX.includes(root) && key === undefined) ? node.id : [],
    ),
  );

  for (const { id, type, writes, labelFrom, outgoing, place: at } of nodes) {
    if (writes && !isRead("state", writes.key))
      at.at("writes_state").warning(
        "write-only-state",
        `No template reads {{ state.${writes.key} }}, so later runs learn nothing from it.`,
      );
    const isUsed =
      OF_INBOX.some((root) => read.has(`${root}.${id}`)) ||
      OF_RUN.some((root) => isRead(root, id)) ||
      outgoing.some(({ to, when }) => takeAll.has(to) || (labelFrom && when !== undefined));
    if ((type === "agent" || type === "transform") && !writes && !isUsed)
      at.at("id").warning(
        "unreferenced-output",
        `"${id}" runs, and no template reads what it gives. Read it, or remove the node.`,
      );
  }
  checkReferences(reads, new Set(nodes.map(({ id }) => id)));
  for (const name of Object.keys(vars).filter((name) => !isRead("vars", name)))
    place.at("vars", name).warning("unused-var", `No template reads {{ vars.${name} }}.`, { key: true });
}

function readsOf(node: LooperNode): Read[] {
  const { type, op, mode, prompt, system, source, place } = node;
  const joinsInbox =
    (type === "transform" && op !== "template") ||
    (type === "output" && !prompt) ||
    (mode === "predicate" && source === undefined);
  const written = Object.entries({ prompt, system, source }).flatMap(([name, template = ""]) =>
    pathsIn(template).map(([root = "", key]) => ({ node, root, key, place: place.at(name) })),
  );
  return joinsInbox ? [...written, { node, root: "input", key: undefined, place }] : written;
}

function checkReferences(reads: Read[], ids: Set<string>): void {
  const reported = new Set<string>();
  for (const { node, root, key, place } of reads) {
    if (key === undefined || ![...OF_INBOX, ...OF_RUN].includes(root)) continue;
    const isDangling = OF_INBOX.includes(root) && !node.incoming.some(({ from }) => from === key);
    const pair = JSON.stringify([node.id, key]);
    if ((ids.has(key) && !isDangling) || reported.has(pair)) continue;
    reported.add(pair);
    const blank = `{{ ${root}.${key} }} is always blank`;
    const focus = { words: [`${root}.${key}`] };
    if (!ids.has(key))
      place.warning(
        "unknown-node-reference",
        `${blank}: there is no node "${key}".${didYouMean(key, ids)}`,
        focus,
      );
    else {
      const latest = `${root === "data" ? "results_data" : "results"}.${key}`;
      place.warning(
        "dangling-input",
        `${blank}: no edge leads from "${key}" to "${node.id}". Add one, or read ${latest}.`,
        focus,
      );
    }
  }
}
