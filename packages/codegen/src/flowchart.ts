import { toMermaid } from "@graph/spec";
import { markdownText } from "@graph/spec/internal";
import type { GraphPlan } from "@graph/spec/plan";
import { GENERATED_MARK } from "./file.ts";

export interface NodeRow {
  name: string;
  type: string;
  description?: string;
  /** Its hand-written files, from the folder of the page. */
  files: readonly string[];
}

/** The text of `flowchart.md`: the diagram, and a table of the nodes. */
export function flowchart(plan: GraphPlan, nodes: readonly NodeRow[]): string {
  const rows = nodes.map(({ name, type, description = "", files }) => {
    return `| ${[name, type, description, files.join(", ")].map(markdownText).join(" | ")} |`;
  });
  return [
    `<!-- ${GENERATED_MARK}. Do not edit. -->\n`,
    toMermaid(plan, { markdown: true }),
    "## Nodes\n",
    "<!-- biome-ignore format: generated -->",
    "| Node | Type | Description | Code |",
    "|---|---|---|---|",
    ...rows,
    "",
  ].join("\n");
}
