import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { folder } from "../../../runtime/test/support.ts";
import { comparable, converted, extraEffects, observe } from "./compare.ts";
import { LOOP_DESIGNER } from "./loop-designer.ts";
import { LOOPER } from "./looper.ts";

function casesOf(format: string, entry: string) {
  const root = join(import.meta.dirname, "..", format, "cases");
  const cases = readdirSync(root).map((name) => {
    const read = (file) =>
      existsSync(join(root, name, file)) ? readFileSync(join(root, name, file), "utf8") : "{}";
    return { name, text: read(entry), mock: JSON.parse(read("mock.json")), ...JSON.parse(read("case.json")) };
  });
  return cases.filter((each) => each.expect.valid);
}

/** The last answer repeats. */
const answerAt = (answers, count) => [answers].flat()[Math.min(count, [answers].flat().length) - 1];
const asReply = (answer) => ({ text: typeof answer === "string" ? answer : JSON.stringify(answer) });

async function sideBySide({ text, input, vars }, { entry, formats, nameOf, meanings, vars: ownVars }, reply) {
  const file = folder({ [entry]: text })(entry);
  const { refused, errors, target, lost } = await converted(file, formats);
  if (refused || errors.length > 0) return { refused, errors: errors?.map(({ code }) => code) };
  const original = await observe(file, { formats, input, vars: ownVars ?? vars, nameOf, reply });
  const conversion = await observe(target, { formats, input, vars, nameOf, reply });
  expect(extraEffects(original, conversion)).toEqual([]);
  const [before, after] = comparable(original, conversion, lost, meanings) ?? [];
  expect(after).toEqual(before);
  return { original, conversion, lost };
}

describe("a Loop Designer case and its conversion", () => {
  test.each(casesOf("loop-designer", "graph.json"))("$name", async ({ script = {}, ...given }) => {
    const { original, conversion, refused } = await sideBySide(
      given,
      LOOP_DESIGNER,
      ({ node, visit, call, request }) => {
        if (request.output)
          return asReply(answerAt(script[request.output.properties.decision ? "critic" : "route"], visit));
        if (request.tools.length === 0) return asReply([{ description: "Look it up." }]);
        if (call < script.executor_failures?.[node.split("/").at(-1)]) return { error: "Scripted." };
        return request.messages.at(-1).role === "tool"
          ? { text: `By ${node}.` }
          : { tool: { name: "write", args: { node } } };
      },
    );
    expect(refused).toBeUndefined();
    for (const key of ["status", "output", "visits", "effects"])
      expect(conversion[key], key).toEqual(original[key]);
  });
});

describe("a graph_looper case and its conversion", () => {
  // What these recordings show is among the listed differences.
  const LISTED = {
    "dry-run-defaults": /"shaped".*does not fit/,
    "first-output-ends-run": /"t3": It now runs/,
    "gate-exhausted": /"end": It gets a gate's reason/,
    "gate-unknown-choice": /"coin": .* in any letter case/,
    "predicate-reasons": /"end": It gets a gate's reason/,
    "predicate-regex-python": /"lookbehind": The rule .* is left out/,
    "stall-branches-into-join-all": /"end": There are no rounds/,
    "state-two-runs": /"end": It reads memory/,
    "template-values": /"end": .* JSON on one line/,
    "transform-ops": /"mango": An answer that does not fit/,
  };

  test.each(casesOf("looper", "graph.yaml"))("$name", async ({ name, mock, ...given }) => {
    const { original, conversion, errors, lost } = await sideBySide(
      given,
      LOOPER,
      ({ node, visit, request: { output } }) => {
        const [choice] = output?.properties.choice?.enum ?? [];
        const answer = answerAt(
          mock[node] ?? (choice ? { choice, reason: "So." } : output ? {} : `By ${node}.`),
          visit,
        );
        const isMisfit = output && Object.keys(output.properties).length !== Object.keys(answer).length;
        return {
          ...asReply(answer),
          odd: choice ? /^[A-Z]/.test(answer.choice) && "case" : isMisfit && "misfit",
        };
      },
    );
    // Its loop has no way out, which version 1 refuses.
    expect(errors).toEqual(name === "max-steps" ? ["unbounded-loop"] : undefined);
    if (errors) return;
    if (LISTED[name]) expect(lost.join("\n")).toMatch(LISTED[name]);
    else
      for (const key of ["status", "output", "visits"]) expect(conversion[key], key).toEqual(original[key]);
  });
});
