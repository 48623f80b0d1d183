import type { Plan, Runtime } from "@graph/runtime";
import { type DiagramOptions, toMermaid } from "@graph/spec";
import { warn } from "../print/streams.ts";
import { writeText } from "./trace.ts";

/** Mermaid's defaults, which only the page that shows a diagram can raise. */
const MOST = { links: 500, characters: 50_000 };

/** Warns if viewers are likely to refuse the diagram. */
export function draw(plan: Plan, options: DiagramOptions): string {
  const diagram = toMermaid(plan, options);
  const links = diagram.match(/^ +n\d+ /gm)?.length ?? 0;
  if (links > MOST.links || diagram.length > MOST.characters)
    warn(
      "large-diagram",
      `The diagram has ${links} links and ${diagram.length} characters. Mermaid draws at most ${MOST.links} and ${MOST.characters}, unless maxEdges and maxTextSize are raised.`,
    );
  return diagram;
}

export async function writeDiagram(path: string, runtime: Runtime, id: string): Promise<void> {
  const options = { events: await runtime.events(id), markdown: !/\.(mmd|mermaid)$/i.test(path) };
  await writeText(path, draw(await runtime.plan(id), options));
}
