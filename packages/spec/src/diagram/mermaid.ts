import { GraphError } from "../errors/graph-error.ts";
import { checkOptions } from "../errors/options.ts";
import type { Brackets } from "../nodes/node-type.ts";
import type { GraphPlan } from "../plan/plan.ts";
import { type Box, type Chart, chartOf, type Kind, type Link } from "./chart.ts";
import { legendOf } from "./legend.ts";
import { BACK_MARK, CLASSES, type ClassName, LINK_STYLES, SHAPES, type Status } from "./looks.ts";
import { type DiagramEvent, pathTaken, statusOf, type Tally } from "./path-taken.ts";
import { counted, label, markdownText } from "./text.ts";

const DIRECTIONS = ["LR", "TB", "RL", "BT"] as const;

export interface DiagramOptions {
  /** Default: `LR`. */
  direction?: (typeof DIRECTIONS)[number];
  /** Default: true. */
  legend?: boolean;
  /** A Markdown page with the graph's name and description, in place of bare Mermaid. */
  markdown?: boolean;
  /** A run's journal, or a trace's `events`: the diagram then shows the path taken. */
  events?: readonly DiagramEvent[];
}

/** Draws a plan as a Mermaid flowchart. */
export function toMermaid(plan: GraphPlan, options: DiagramOptions = {}): string {
  checkOptions("toMermaid()", options, ["direction", "legend", "markdown", "events"]);
  const { direction = "LR", legend = true, markdown = false, events } = options;
  if (!DIRECTIONS.includes(direction))
    throw new GraphError("invalid-call", `"direction" must be one of ${DIRECTIONS.join(", ")}.`);
  const chart = chartOf(plan);
  const drawing = new Drawing(direction, events && pathTaken(chart, events));
  if (legend) drawing.addWithLegend(chart);
  else drawing.addChart(chart, 1);
  const text = drawing.toString();
  return markdown ? page(plan, text, events) : text;
}

function page({ name, description }: GraphPlan, diagram: string, events?: readonly DiagramEvent[]): string {
  const visits = new Set(events?.filter(({ event }) => event === "start").map(({ task }) => task));
  const parts = [
    `# ${markdownText(name)}`,
    markdownText(description ?? ""),
    events && `Run: ${markdownText(statusOf(events))}, after ${counted(visits.size, "visit")}.`,
    `\`\`\`mermaid\n${diagram}\`\`\``,
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

const shaped = (kind: Kind, ...lines: string[]): string =>
  (SHAPES.get(kind) as Brackets).join(label(...lines));

const times = (count: number): string => (count > 1 ? ` ×${count}` : "");

function arrowOf({ exit, isBack, forcedAfter, label: given }: Link, timesTaken: number): string {
  if (exit === "layout") return "~~~";
  const name =
    given ?? (exit === "failure" ? "on failure" : exit === "next" ? "" : exit.slice("choice:".length));
  const caption = `${isBack ? `${BACK_MARK} ` : ""}${name}${times(timesTaken)}`.trim();
  const cap = forcedAfter === undefined ? [] : [`(forced after ${counted(forcedAfter, "visit")})`];
  const arrow = exit === "failure" ? "-.->" : isBack ? "==>" : "-->";
  return caption === "" && cap.length === 0 ? arrow : `${arrow}|${label(caption, ...cap)}|`;
}

class Drawing {
  readonly #direction: string;
  readonly #tallies: Map<Box, Tally> | undefined;
  readonly #lines: string[] = [];
  readonly #boxes: Box[] = [];
  readonly #links: Link[] = [];
  readonly #reached = new Set<Box>();
  readonly #members = new Map<ClassName, string[]>();

  constructor(direction: string, tallies: Map<Box, Tally> | undefined) {
    this.#direction = direction;
    this.#tallies = tallies;
  }

  addChart({ start, nodes, ends, links }: Chart, depth: number): void {
    for (const link of links) if (this.#timesTaken(link) > 0) this.#reached.add(link.to);
    for (const box of [...(start ? [start] : []), ...nodes.values(), ...ends]) this.#addBox(box, depth);
    for (const link of links) this.#addLink(link, depth);
  }

  /** Without a frame around the chart, the legend would share the first node's rank, and stretch it. */
  addWithLegend(chart: Chart): void {
    this.#addFrame("chart", "", chart, 1);
    this.#style("chart", "plain");
    const statuses = new Set(this.#boxes.flatMap((box) => this.#statusOf(box) ?? []));
    const entries = legendOf(this.#boxes, this.#links, statuses);
    this.#write(1, 'subgraph legend["Legend"]');
    // Boxes that nothing connects line up across the direction of flow.
    this.#write(2, `direction ${this.#direction === "LR" || this.#direction === "RL" ? "TB" : "LR"}`);
    for (const [position, { kind, lines, className }] of entries.entries()) {
      this.#write(2, `key${position}${shaped(kind, ...lines)}`);
      if (className) this.#style(`key${position}`, className);
    }
    this.#write(1, "end");
    this.#style("legend", "frame");
  }

  toString(): string {
    const classes = [...this.#members].flatMap(([name, ids]) => [
      `  classDef ${name} ${CLASSES[name]}`,
      `  class ${ids.join(",")} ${name}`,
    ]);
    const linkStyles = Object.entries(this.#tallies ? LINK_STYLES : {}).flatMap(([name, style]) => {
      const positions = this.#links.flatMap((link, at) =>
        link.exit !== "layout" && this.#timesTaken(link) > 0 === (name === "taken") ? at : [],
      );
      return positions.length > 0 ? `  linkStyle ${positions.join(",")} ${style}` : [];
    });
    return `${[`flowchart ${this.#direction}`, ...this.#lines, ...classes, ...linkStyles].join("\n")}\n`;
  }

  #addBox(box: Box, depth: number): void {
    const { id, kind, inside } = box;
    const { visits = 0, failures = 0, unfinished } = this.#tallies?.get(box) ?? {};
    const status = this.#statusOf(box);
    const title = box.title + times(visits);
    const notes = [...box.notes];
    if (failures > 0) notes.push(visits > 1 ? `${failures} failed` : "failed");
    if (unfinished) notes.push(unfinished);
    this.#boxes.push(box);
    if (inside) {
      // Mermaid leaves room for one line above what a frame holds.
      const heading = `${title} (${[kind, ...notes].join(", ")})`.replace(/\s+/g, " ");
      this.#addFrame(id, heading, inside, depth);
      this.#style(id, status ? `${status}Frame` : "frame");
    } else {
      this.#write(depth, id + shaped(kind, title, ...notes.map((note) => `(${note})`)));
      if (status) this.#style(id, status);
    }
  }

  #addFrame(id: string, heading: string, chart: Chart, depth: number): void {
    this.#write(depth, `subgraph ${id}[${label(heading)}]`);
    this.#write(depth + 1, `direction ${this.#direction}`);
    this.addChart(chart, depth + 1);
    this.#write(depth, "end");
  }

  #addLink(link: Link, depth: number): void {
    this.#write(depth, `${link.from.id} ${arrowOf(link, this.#timesTaken(link))} ${link.to.id}`);
    this.#links.push(link);
  }

  #timesTaken({ from, to, exit, isImplied }: Link): number {
    if (isImplied) return Math.min(...[from, to].map((box) => this.#tallies?.get(box)?.visits ?? 0));
    return this.#tallies?.get(from)?.exits.get(exit) ?? 0;
  }

  #statusOf(box: Box): Status | undefined {
    if (!this.#tallies) return undefined;
    const tally = this.#tallies.get(box);
    if (!tally) return box.kind === "end" && this.#reached.has(box) ? "ran" : "unvisited";
    if (tally.isPassedOver && tally.visits === 0 && !tally.unfinished) return "unvisited";
    return tally.failures > 0 ? "failed" : tally.unfinished ? "unfinished" : "ran";
  }

  #style(id: string, name: ClassName): void {
    const ids = this.#members.get(name) ?? [];
    ids.push(id);
    this.#members.set(name, ids);
  }

  #write(depth: number, line: string): void {
    this.#lines.push("  ".repeat(depth) + line);
  }
}
