import { Environment, ProcessEnvironment } from "@graph/runtime/internal/evaluations";

let last: ProcessEnvironment | undefined;

/** Puts `${NAME}` for each of the process's credentials. For what is stored beside a journal, which hides its own. */
export function withoutSecrets<Value>(value: Value): Value {
  last = new ProcessEnvironment(process.env, last);
  return new Environment([], last).hide(value);
}
