import type { Given } from "@graph/runtime/internal/evaluations";
import { didYouMean, GraphError } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import { compileValue, type Scope } from "@graph/spec/plan";
import type { Row, Variant } from "../types.ts";

type Fill<Value> = (scope: Scope) => Value;

const hasPlaceholder = (value: unknown): boolean => /\{\{[^}]*\brow\b/.test(JSON.stringify(value) ?? "");

function filler<Value>(value: Value): Fill<Value> {
  return hasPlaceholder(value)
    ? (compileValue(JSON.parse(JSON.stringify(value))) as Fill<Value>)
    : () => value;
}

function mapFiller<Value>(map: ReadonlyMap<string, Value>): Fill<ReadonlyMap<string, Value>> {
  const fillers = Array.from(map, ([key, value]) => [key, filler(value)] as const);
  return (scope) => new Map(fillers.map(([key, fill]) => [key, fill(scope)]));
}

/** As elsewhere, a header may be in another case. A row may lack a column that others have. */
function scopeOf({ values }: Row, columns: ReadonlySet<string>): Scope {
  const refuse = (message: string): never => {
    throw new GraphError("unknown-name", `A placeholder in the evaluation's script ${message}`);
  };
  const value = (name: string): Json =>
    name === "row" ? values : refuse(`reads "${name}", and may read only "row".`);
  return {
    value,
    member(name, key) {
      value(name);
      const column = columns.has(key)
        ? key
        : [...columns].find((each) => each.toLowerCase() === key.toLowerCase());
      if (column === undefined)
        return refuse(`reads the column "${key}", which the data lacks.${didYouMean(key, columns)}`);
      return Object.hasOwn(values, column) ? (values[column] as Json) : null;
    },
  };
}

/** Gives what a variant's run of a row is given, but for its input. It throws at once if some row cannot be filled in. */
export function scriptOf(
  { given, model = given.model, vars = given.vars }: Variant,
  rows: readonly Row[],
): (row: Row) => Given {
  const whole = { ...given, model, vars };
  if (
    !hasPlaceholder([
      [...given.mock],
      [...given.tools],
      [...given.answers],
      [...given.pauses],
      given.memory,
      given.thread,
    ])
  )
    return () => whole;
  const columns = new Set(rows.flatMap(({ values }) => Object.keys(values)));
  const [mock, tools, answers, pauses] = [
    mapFiller(given.mock),
    mapFiller(given.tools),
    mapFiller(given.answers),
    mapFiller(given.pauses),
  ];
  const [memory, thread] = [filler(given.memory), filler(given.thread)];
  const fill = (row: Row): Given => {
    const scope = scopeOf(row, columns);
    return {
      ...whole,
      mock: mock(scope),
      tools: tools(scope),
      answers: answers(scope),
      pauses: pauses(scope),
      memory: memory(scope),
      thread: thread(scope),
    };
  };
  for (const row of rows) fill(row);
  return fill;
}
