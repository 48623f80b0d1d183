import { NOTHING_GIVEN } from "@graph/runtime/internal/evaluations";
import { type ErrorInfo, GraphError } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import type { Judge, Scorer } from "../scoring/scores.ts";
import { hashOf } from "../stored/format.ts";
import type { EvaluationWriter } from "../stored/writer.ts";
import type { Row, RowResult, Variant, VariantResult } from "../types.ts";
import { fullUsageOf } from "./journal.ts";
import { play, type Stage } from "./play.ts";
import { withoutSecrets } from "./secrets.ts";
import type { Subjects } from "./subject.ts";
import { addSpent } from "./tally.ts";

interface Setting {
  stage: Stage;
  subjects: Subjects;
  scorers: readonly Scorer[];
  writer: EvaluationWriter;
  /** All of them, if there is no cache. */
  rows: readonly Row[] | undefined;
}

/** By index, names that last when rows are added or moved. */
function namesOf(rows: readonly Row[]): Map<number, string> {
  const seen = new Map<string, number>();
  return new Map(
    rows.map(({ index, values }) => {
      const hash = hashOf(values);
      seen.set(hash, (seen.get(hash) ?? 0) + 1);
      return [index, `${hash} ${seen.get(hash)}`];
    }),
  );
}

/** Runs a row, scores it and stores it. */
export class RowRunner {
  /** The evaluation's limits have stopped a row. */
  isIncomplete = false;
  readonly #setting: Setting;
  readonly #rowNames: Map<number, string> | undefined;

  constructor(setting: Setting) {
    this.#setting = setting;
    this.#rowNames = setting.rows && namesOf(setting.rows);
  }

  async run(variant: Variant, row: Row, repeat: number): Promise<VariantResult> {
    const { stage, subjects, scorers, writer } = this.#setting;
    const subject = await subjects.ofVariant(variant);
    // With no cache, a reply is only for the same run after a kill.
    const scopeOf = (...part: string[]): unknown =>
      this.#rowNames ? [repeat, variant.name, this.#rowNames.get(row.index), ...part] : repeat;
    const input = variant.inputOf(row);
    const script = { ...subject.scriptFor(row), input };
    const { output, spent, byNode, placeholders, journal, ...played } = await play(
      stage,
      subject,
      script,
      scopeOf(),
    );
    const { run, events } = await journal();
    const [start] = events;
    const checkedInput = start?.event === "run_start" ? start.input : input;

    let { error, isStopped } = played;
    const faults: unknown[] = [];
    const marks: RowResult["scores"][string][] = [];
    for (const { name, mark } of scorers) {
      const ask = async ({ graph, model }: Judge, question: Json): Promise<Json> => {
        const asked = { ...NOTHING_GIVEN, input: question, model, timeoutMs: script.timeoutMs };
        const judged = await play(stage, await subjects.of(graph, model), asked, scopeOf(name)).catch(
          (fault) => {
            faults.push(fault);
            throw fault;
          },
        );
        addSpent(spent, judged.spent);
        if (judged.isStopped) [error, isStopped] = [judged.error, true];
        if (judged.error)
          throw new GraphError(judged.error.code, `The judge failed: ${judged.error.message}`);
        return judged.output ?? null;
      };
      if (!error)
        marks.push(
          await mark(
            {
              row,
              input: checkedInput,
              output: output ?? null,
              timeoutMs: script.timeoutMs,
              signal: stage.signal,
            },
            ask,
          ),
        );
      if (faults.length > 0) throw faults[0];
    }
    stage.signal.throwIfAborted();
    this.isIncomplete ||= isStopped;

    const result = {
      variant: variant.name,
      row: row.index,
      repeat,
      ...(error && { error: briefly(error) }),
      ...(isStopped && { isStopped: true as const }),
      scores: Object.fromEntries(
        scorers.map(({ name }, at) => [name, (!error && marks[at]) || { value: 0 }]),
      ),
      ...(placeholders.length > 0 && { placeholders }),
      ...spent,
      ...fullUsageOf(events, byNode),
    };
    const shown = withoutSecrets({ values: row.values, input: checkedInput });
    const runId = writer.add(result, { ...shown, output, run, events }, subject.plan);
    return { ...result, runId, ...(output !== undefined && { output }) };
  }
}

function briefly({ code, message, node }: ErrorInfo): NonNullable<RowResult["error"]> {
  return { code, message, ...(node !== undefined && { node }) };
}
