import type { KeyPath } from "./key-lines.ts";
import { isSchema } from "./schema-fields.ts";

// Other frameworks take a function or a schema in places where a graph has data, which its proofs can read.

const INSTEAD = new Map([
  ["when", 'Write an expression, such as "input.count > 3".'],
  ["next", 'Write a map from choice to node, and have a code node return the "choice".'],
  ["reducer", "Write { type: schema, reduce: function }."],
  ["default", "Write the value itself."],
]);

function adviceAt(path: KeyPath): string {
  if (path.at(-2) === "tools" && typeof path.at(-1) === "number")
    return 'Declare the tool under the graph\'s "tools", and write its name here.';
  return (
    INSTEAD.get(String(path.at(-1))) ??
    'Write a template, such as "{{ input.task }}", or work the value out in the "run" of a code node.'
  );
}

/** The functions and schemas that are left in a definition once it is written as a file. */
export function* misplaced(
  value: unknown,
  path: KeyPath,
  seen = new Set<unknown>(),
): Iterable<[string, KeyPath]> {
  if (Object(value) !== value || seen.has(value)) return;
  seen.add(value);
  if (isSchema(value))
    yield ['A schema can stand only for "input", "output", "form", "state" or a field of the state.', path];
  else if (typeof value === "function" || typeof Object(value).execute === "function")
    yield [`A function cannot stand here. ${adviceAt(path)}`, path];
  else
    for (const [key, part] of Array.isArray(value) ? value.entries() : Object.entries(value as object))
      yield* misplaced(part, [...path, key], seen);
}
