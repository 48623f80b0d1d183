import { formatFailure, runTests } from "@graph/runtime/testing";
import { folder, graph } from "../support.ts";

export const LOOP = graph(
  {
    write: {
      type: "agent",
      system: "Be brief.",
      prompt: "Write {{ input.task }} #{{ visit }}\n",
      set: { drafts: "{{ result }}" },
      next: "judge",
    },
    judge: {
      type: "gate",
      prompt: "Good? {{ previous }}",
      on_exhausted: "ship",
      next: { ship: "done", revise: "write" },
    },
    done: { type: "output", value: { text: "{{ results.write }}", tries: "{{ size(state.drafts) }}" } },
  },
  { state: { drafts: { type: ["string"], reduce: "append" } } },
);

/** Tests `source` by one test file, given as text or as a value. */
export function report(source, tests, options = {}, files = {}) {
  return runTests(folder({ "x.graph.yaml": source, "x.test.yaml": tests, ...files })(), options);
}

/** What is wrong with one case, as it is printed less its place. */
export async function problems(source, test, options = {}, files = {}) {
  const { cases, diagnostics } = await report(source, { input: "go", ...test }, options, files);
  return [
    ...diagnostics.map(({ message }) => message),
    ...cases.flatMap(({ failures }) =>
      failures.map((failure) => formatFailure(failure).replace(/^.*?:\d+:\d+: /, "")),
    ),
  ];
}
