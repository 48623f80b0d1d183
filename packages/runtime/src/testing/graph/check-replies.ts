import type { Place } from "@graph/spec/internal";
import { isObject, type Json, type JsonObject } from "@graph/spec/json";
import { featuresOf, findNode, needsOf, type PlanNode } from "@graph/spec/plan";
import { checkAnswer } from "../../nodes/human.ts";
import { APPROVAL } from "../../tools/call.ts";
import type { Reply } from "./case.ts";
import { AT_KEY, checkDirectives, entriesAt, isKnown, readEach, reportRefusal } from "./checks.ts";
import type { GraphIndex } from "./graph-index.ts";
import { hasDirectives, matches } from "./matchers.ts";

const UNANSWERED: Reply = {};
const isUnanswered = (answer: Json): boolean => matches({ $wait: true }, answer, "literal");

export function readAnswers(node: PlanNode, answers: Json, place: Place, names: GraphIndex): Reply[] {
  const { question, tools = [] } = featuresOf(node);
  if (!question && tools.length === 0) {
    const advice = 'What a model, code or a signal gives goes under "mock", and a pause under "pauses".';
    place.error("type-mismatch", `"${place.name}" asks no person. ${advice}`, AT_KEY);
    return [];
  }
  const compiled = findNode(names.program.root, String(place.name)).node;
  const asked = question ? { ...question, needs: compiled && needsOf(compiled) } : APPROVAL;
  return readEach(answers, place, (answer, at) => {
    if (isUnanswered(answer)) return UNANSWERED;
    const written = hasDirectives(answer) ? answer : { $value: answer };
    checkDirectives(written, ["$value", "$timeout", "$wait", "$delay_ms", "$set"], at, "$value");
    const extras = readDelayAndSet(written, at, names);
    if (written.$wait !== undefined)
      at.error("type-mismatch", "To leave it open, write { $wait: true } and nothing else.");
    else if (written.$timeout === undefined)
      return { ...extras, value: reportRefusal(at, () => checkAnswer(asked, written.$value)) };
    else if (written.$timeout !== true || Object.keys(written).length > 1)
      at.error("type-mismatch", "To let the time run out, write { $timeout: true } and nothing else.");
    else if (!question || node.timeout === undefined)
      at.error("type-mismatch", 'Only a human node with a "timeout" can time out.');
    return { timesOut: true };
  });
}

export function readPauses(node: PlanNode, answers: Json, place: Place, names: GraphIndex): Reply[] {
  if (!node.pause) place.error("type-mismatch", `"${place.name}" has no "pause".`, AT_KEY);
  return readEach(answers, place, (answer, at) =>
    isUnanswered(answer) ? UNANSWERED : readContinue(answer, at, names),
  );
}

export function readContinue(answer: Json, place: Place, names: GraphIndex): Reply {
  if (answer === "continue") return { value: {} };
  if (!isObject(answer) || !Object.keys(answer).every((key) => key.startsWith("$"))) {
    place.error("type-mismatch", "Write continue, or { $set: { field: value } } to change the state first.");
    return {};
  }
  checkDirectives(answer, ["$set", "$delay_ms"], place, "$set");
  return { value: {}, ...readDelayAndSet(answer, place, names) };
}

function readDelayAndSet(
  { $delay_ms: delayMs, $set: set }: JsonObject,
  place: Place,
  names: GraphIndex,
): Reply {
  if (delayMs !== undefined && !(typeof delayMs === "number" && delayMs >= 0))
    place.at("$delay_ms").error("type-mismatch", '"$delay_ms" must be a number of milliseconds.');
  if (isObject(set)) {
    const fields = names.program.graphs.flatMap(({ fields }) => [...fields.keys()]);
    for (const [field, , at] of entriesAt(set, place.at("$set"))) isKnown("state field", field, fields, at);
  } else if (set !== undefined)
    place.at("$set").error("type-mismatch", '"$set" must map state fields to values.');
  return { delayMs, set } as Reply;
}
