import { cel } from "../plan/cel.ts";
import { ANY, BOOLEAN, INTEGER, kindOf, kindsOf, listOf, NUMBER, TEXT, type Type } from "./type.ts";

/** One way to call a function. A method's receiver is its first parameter. */
export interface Signature {
  isMethod: boolean;
  parameters: Type[];
  returns: Type;
}

/** Stands for CEL's bytes, times and types. They are not JSON, so no declared value is one. */
const NOT_JSON: Type = { type: "opaque" };
const TYPES = new Map<string, Type>([
  ["string", TEXT],
  ["bool", BOOLEAN],
  ["int", INTEGER],
  ["uint", INTEGER],
  ["double", NUMBER],
  ["map", { type: "object" }],
  ["dyn", ANY],
  ["ast", ANY],
]);

function readType(name: string): Type | undefined {
  const [outer = "", inner = ""] = name.split(/[<>]/);
  return outer === "list" ? listOf(TYPES.get(inner) ?? ANY) : TYPES.get(outer);
}

let table: Map<string, Signature[]> | undefined;

/** The functions that expressions can call, from the environment that evaluates them. */
export function signatures(): ReadonlyMap<string, readonly Signature[]> {
  if (table) return table;
  table = new Map();
  for (const { name, receiverType, params, returnType } of cel().getDefinitions().functions) {
    const written = name.replace(/^_(?=matches|join)/, "");
    if (written.startsWith("_")) continue;
    const parameters = [...(receiverType ? [receiverType] : []), ...params.map(({ type }) => type)];
    const signature = {
      isMethod: Boolean(receiverType),
      parameters: parameters.map((type) => readType(type) ?? NOT_JSON),
      returns: readType(returnType) ?? ANY,
    };
    table.set(written, [...(table.get(written) ?? []), signature]);
  }
  return table;
}

/** The ways to call `name` in this form with this many operands. */
export function overloads(name: string, isMethod: boolean, count: number): Signature[] {
  const all = signatures().get(name) ?? [];
  return all.filter((one) => one.isMethod === isMethod && one.parameters.length === count);
}

/** Whether some value of the type `given` can be passed as this parameter. */
export function takes(parameter: Type, given: Type): boolean {
  const kinds = kindsOf(given);
  if (parameter === ANY || kinds === kindsOf(ANY)) return true;
  return kinds.some((kind) => kind === kindOf(parameter));
}
