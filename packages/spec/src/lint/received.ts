import type { GraphDraft, NodeDraft } from "../v1/draft.ts";
import { routesOf, wiredNode } from "../v1/routes.ts";
import type { Read } from "./reads.ts";

export function reportDanglingReceived(graph: GraphDraft, paths: readonly Read[]): void {
  const reads = paths.flatMap((read) => {
    const { path, use } = read;
    const sender = path[0] === "received" && path.length > 1 ? graph.nodes.get(String(path[1])) : undefined;
    const receiver = use.node && wiredNode(use.node);
    return sender && receiver ? [{ ...read, sender, receiver }] : [];
  });

  // A prompt file or a default serves several nodes, and needs to make sense for only one of them.
  const defaults = new Set([...graph.defaults.values()].map(({ value }) => value));
  const served = new Map<string, Set<NodeDraft>>();
  for (const { use, sender, receiver } of reads) {
    if (sends(sender, receiver)) served.set(use.source, (served.get(use.source) ?? new Set()).add(sender));
  }

  for (const { use, written, sender, receiver } of reads) {
    const isShared = use.place.file !== graph.place.file || defaults.has(use.source);
    if (sends(sender, receiver) || (isShared && served.get(use.source)?.has(sender))) continue;
    const step = /^[A-Za-z_]\w*$/.test(sender.id) ? `.${sender.id}` : `['${sender.id}']`;
    const wire =
      receiver.role === "finally" || receiver === sender ? "" : `, or add "${receiver.id}" to its "next"`;
    use.place.warning(
      "dangling-received",
      `"${sender.id}" does not send to "${receiver.id}", so received${step} is always null here. Read results${step}${wire}.`,
      { words: [written, `received${step}`] },
      [{ place: sender.at("next"), message: `"${sender.id}" is wired here.`, focus: { key: true } }],
    );
  }
}

function sends(sender: NodeDraft, receiver: NodeDraft): boolean {
  const { onSuccess, onFailure } = routesOf(sender);
  return onSuccess.has(receiver.id) || onFailure.has(receiver.id);
}
