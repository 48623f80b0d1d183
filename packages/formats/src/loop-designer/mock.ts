import type { JsonObject, MockScript, Plan } from "@graph/runtime";
import { getOwn, isList, type Json, setOwn } from "@graph/spec/json";
import type { NodeConfig } from "./plan/config.ts";
import { outlineOf } from "./plan/outline.ts";

/** Besides a path, a key may be the bare id of a node in a branch, or a primitive, for all of its nodes. */
export function readMock(script: JsonObject, plan: Plan): MockScript {
  const { nodes } = outlineOf(plan);
  const ids = new Set(Array.from(nodes.values(), ({ id }) => id));
  const unused = new Set(Object.keys(script));
  const rewritten: Record<string, Json> = {};
  for (const [path, node] of nodes) {
    const names = [path, node.id, ...(ids.has(node.primitive) ? [] : [node.primitive])];
    const answers = names.map((name) => getOwn(script, name)).find((found) => found !== undefined);
    if (answers === undefined) continue;
    setOwn(
      rewritten,
      path,
      (isList(answers) ? answers : [answers]).map((answer) => spellOut(answer, node)),
    );
    for (const name of names) unused.delete(name);
  }
  for (const key of unused) setOwn(rewritten, key, script[key] as Json);
  return rewritten;
}

/** A critic or a route may be scripted with its bare decision. */
function spellOut(answer: Json, { primitive }: NodeConfig): Json {
  if (typeof answer !== "string" || !/^[\w-]+$/.test(answer)) return answer;
  if (primitive === "critic") return { decision: answer, feedback: "" };
  return primitive === "route" ? { choice: answer, reason: "scripted" } : answer;
}
