import { type Schema, Validator } from "@cfworker/json-schema";
import { graphJsonSchema } from "@graph/spec";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { everyKey, graph } from "./checking.ts";

const validator = new Validator(JSON.parse(JSON.stringify(graphJsonSchema())) as Schema, "7");
const accepts = (text: string): boolean => validator.validate(parse(text)).valid;

test("it accepts every key, inline children and x- keys", () => {
  expect(validator.validate(parse(everyKey)).errors).toEqual([]);
  const child =
    "c: { type: graph, x-a: 1, nodes: { x-b: 1, a: { type: code, retry: { count: 1, x-c: 1 } } } }";
  expect(accepts(graph(child, "x-d: 1", "models: { x-e: 1 }"))).toBe(true);
});

test.each([
  ["description: Uses", "descripton: Uses"],
  ["max_cost", "max_cots"],
  ["base_url", "baseUrl"],
  ["approve: true", "aprove: true"],
  ["defaults: { model", "defaults: { modl"],
  ["keep_last", "keep_lats"],
  ["not_empty", "notEmpty"],
  ["{ to: [ask]", "{ too: [ask]"],
  ["tool: add, with", "tool: add, wiht"],
  ["finally: { type: transform, value", "finally: { type: transform, valeu"],
  ["type: human", "type: person"],
  ["brief: string", "brief: strng"],
  ["scope: thread", "scope: threads"],
  ["timeout: 5m", "timeout: soon"],
  ["stdin:", "prompt:"],
])("it rejects %s written as %s", (right, wrong) => {
  expect(accepts(everyKey.replace(right, wrong))).toBe(false);
});
