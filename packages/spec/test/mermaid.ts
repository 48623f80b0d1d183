import { JSDOM } from "jsdom";

// Mermaid itself, on as much of a browser as it needs. Every text measures the same, so only layout is unreal.
const { window } = new JSDOM("<!doctype html><body></body>", { pretendToBeVisual: true });
Object.assign(window.SVGElement.prototype, {
  getBBox: () => ({ x: 0, y: 0, width: 60, height: 20 }),
  getComputedTextLength: () => 60,
});
Object.assign(globalThis, { window, document: window.document, CSSStyleSheet: window.CSSStyleSheet });
const { default: mermaid } = await import("mermaid");
mermaid.initialize({ startOnLoad: false });

export interface Parsed {
  direction: string;
  /** By label, as it is written. */
  boxes: Record<string, { shape: string; classes: string[] }>;
  /** Each subgraph's title, with the labels of what it holds. */
  frames: Record<string, string[]>;
  /** `from -caption-> to` */
  links: string[];
  /** Those of `links` that are drawn green. */
  taken: string[];
  size: { boxes: number; frames: number; links: number };
}

/** What Mermaid's parser finds in a diagram. It rejects if there is a syntax error. */
export async function parsed(diagram: string): Promise<Parsed> {
  await mermaid.parse(diagram);
  // biome-ignore lint/suspicious/noExplicitAny: Mermaid does not export the type of a flowchart's data
  const db: any = (await mermaid.mermaidAPI.getDiagramFromText(diagram)).db;
  const frames: { id: string; title: string; nodes: string[] }[] = db.getSubGraphs();
  const vertices: Map<string, { id: string; text: string; type: string; classes: string[] }> =
    db.getVertices();
  const edges: { start: string; end: string; text: string; style?: string[] }[] = db.getEdges();
  const oneLine = (text: string): string => text.replace(/<br ?\/?>/g, " ");
  const frameOf = (id: string) => frames.find((frame) => frame.id === id);
  const nameOf = (id: string): string => oneLine(frameOf(id)?.title ?? vertices.get(id)?.text ?? id);
  const link = ({ start, end, text }: (typeof edges)[number]): string =>
    `${nameOf(start)} -${oneLine(text)}-> ${nameOf(end)}`;
  const boxes = [...vertices.values()].filter(({ id }) => !frameOf(id));
  return {
    direction: db.getDirection(),
    boxes: Object.fromEntries(boxes.map(({ id, type, classes }) => [nameOf(id), { shape: type, classes }])),
    frames: Object.fromEntries(frames.map(({ id, nodes }) => [nameOf(id), nodes.map(nameOf).sort()])),
    links: edges.map(link),
    taken: edges.filter(({ style }) => style?.includes("stroke:#15803d")).map(link),
    size: { boxes: boxes.length, frames: frames.length, links: edges.length },
  };
}

/** The texts in the picture that Mermaid makes, and the HTML elements that they are made of. */
export async function rendered(diagram: string): Promise<{ texts: string[]; elements: string[] }> {
  const picture = window.document.createElement("div");
  picture.innerHTML = (await mermaid.render("picture", diagram)).svg;
  for (const lineBreak of picture.querySelectorAll("br")) lineBreak.replaceWith("\n");
  return {
    texts: [...picture.querySelectorAll("foreignObject")]
      .map(({ textContent }) => textContent ?? "")
      .filter(Boolean),
    elements: [
      ...new Set([...picture.querySelectorAll("foreignObject *")].map(({ localName }) => localName)),
    ].sort(),
  };
}
