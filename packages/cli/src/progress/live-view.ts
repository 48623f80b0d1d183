import type { RunEvent } from "@graph/runtime";
import truncate from "cli-truncate";
import { duration, excerpt, plural, spent, table } from "../print/format.ts";
import { divert, printable, releaseFooter, type Style, setFooter, styled } from "../print/streams.ts";
import { Board, type Phase, type Row } from "./board.ts";
import type { View } from "./view.ts";

const FRAME_MS = 80;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const MOST_ROWS = 20;
const LONGEST_NAME = 28;
const LOOKS: Record<Phase, { mark?: string; style?: Style }> = {
  working: { style: "cyan" },
  waiting: { mark: "…", style: "yellow" },
  done: { mark: "✓" },
  failed: { mark: "✗", style: "red" },
  stopped: { mark: "-", style: "dim" },
};

/** A row for each node, drawn again in place. */
export class LiveView implements View {
  #showing: { board: Board; timer: NodeJS.Timeout; restoreStderr: () => void } | undefined;

  hear(event: RunEvent): void {
    if (!this.#showing) {
      const board = new Board();
      const timer = setInterval(() => draw(board), FRAME_MS).unref();
      this.#showing = { board, timer, restoreStderr: divert(process.stderr) };
    }
    this.#showing.board.hear(event);
  }

  rest(): void {
    if (!this.#showing) return;
    const { board, timer, restoreStderr } = this.#showing;
    this.#showing = undefined;
    clearInterval(timer);
    draw(board, true);
    releaseFooter();
    restoreStderr();
  }
}

/** A line that wraps, or scrolls off the top, could not be erased. */
function draw({ rows, total }: Board, isLast = false): void {
  const width = (process.stderr.columns || 80) - 1;
  const height = Math.max(1, Math.min(MOST_ROWS, (process.stderr.rows || 24) - 3));
  const shown = choose([...rows.values()], height);
  const fit = (text: string, style?: Style): string => styled(truncate(printable(text), width), style);

  const lines = table(shown.map(cellsOf)).map((line, at) => fit(line, LOOKS[(shown[at] as Row).phase].style));
  const hidden = rows.size > shown.length ? [`and ${plural(rows.size - shown.length, "more node")}`] : [];
  const summary = [...hidden, ...(total.modelCalls > 0 && !isLast ? [`${spent(total)} so far`] : [])];
  setFooter(summary.length > 0 ? [...lines, fit(`  ${summary.join("; ")}`, "dim")] : lines);
}

/** The newest rows that fit, those that are done giving way first. */
function choose(rows: Row[], height: number): Row[] {
  if (rows.length <= height) return rows;
  const byInterest = [
    ...rows.filter(({ phase }) => phase === "done"),
    ...rows.filter(({ phase }) => phase !== "done"),
  ];
  const kept = new Set(byInterest.slice(-height));
  return rows.filter((row) => kept.has(row));
}

function cellsOf(row: Row): string[] {
  const { node, phase, visit, since, until = Date.now(), items, activity } = row;
  const mark = LOOKS[phase].mark ?? SPINNER[Math.floor(Date.now() / FRAME_MS) % SPINNER.length];
  return [
    `${mark} ${excerpt(node, LONGEST_NAME)}${visit > 1 ? ` ×${visit}` : ""}${items ? ` ${items.ended.size}/${items.all}` : ""}`,
    duration(until - since),
    row.modelCalls > 0 ? spent(row) : "",
    excerpt(activity),
  ];
}
