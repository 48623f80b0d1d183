import type { Evaluation, RowResult } from "@graph/evals";
import truncate from "cli-truncate";
import { dollars, number, plural } from "../print/format.ts";
import { note, setFooter, styled } from "../print/streams.ts";
import { oneLine } from "./wording.ts";

const REDRAW_MS = 100;
/** A log gets a line for each tenth of the runs, and one this often if they are slow. */
const LONGEST_SILENCE_MS = 30_000;

/** Shows how far an evaluation has come: in one line that is redrawn on a terminal, and else in a few lines. */
export function progressOf({ name, rows, variants, repeat }: Evaluation): {
  add(result: RowResult): void;
  end(): void;
} {
  const total = rows.length * variants.length * repeat;
  const canRedraw = process.stderr.isTTY && process.env.TERM !== "dumb";
  const sums = { done: 0, failed: 0, modelCalls: 0, cachedCalls: 0, cost: 0 as number | null };
  let shownAt = 0;
  const show = (): void => {
    const { done, failed, modelCalls, cachedCalls, cost } = sums;
    const calls = `${plural(modelCalls, "call")} sent, ${number(cachedCalls)} cached, ${dollars(cost)}`;
    const status = `${oneLine(name)}: ${number(done)} of ${plural(total, "run")}, ${number(failed)} failed, ${calls}`;
    if (canRedraw) setFooter([styled(truncate(status, (process.stderr.columns || 80) - 1), "dim")]);
    else note(status);
    shownAt = performance.now();
  };
  show();
  return {
    add({ error, modelCalls, cachedCalls, cost }) {
      sums.done++;
      sums.failed += error ? 1 : 0;
      sums.modelCalls += modelCalls;
      sums.cachedCalls += cachedCalls;
      sums.cost = sums.cost === null || cost === null ? null : sums.cost + cost;
      const waited = performance.now() - shownAt;
      const isTenth = sums.done % Math.max(10, Math.ceil(total / 10)) === 0;
      if (sums.done === total || (canRedraw ? waited > REDRAW_MS : isTenth || waited > LONGEST_SILENCE_MS))
        show();
    },
    end: () => setFooter([]),
  };
}
