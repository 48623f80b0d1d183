import { isObject } from "@graph/spec/json";
import { distinct, type LoopNode } from "../graph.ts";
import { at, type Findings, type Location } from "./findings.ts";
import { listOf } from "./wiring.ts";

export function checkRoute({ config, targets }: LoopNode, location: Location, found: Findings): void {
  const refuse = (message: string, ...keys: string[]): void =>
    found.error(at(location, "config", ...keys), "invalid-route", message);
  if (targets.length < 2) {
    found.error(
      location,
      "invalid-route",
      `a route needs at least 2 outgoing data edges, and has ${targets.length}`,
    );
    return;
  }

  const { options, decider, pinned = null } = config;
  const arms = distinct(targets);
  const ids = new Set(arms.map(({ id }) => id));
  if (!isObject(options))
    found.mismatch(at(location, "config", "options"), `an object that describes ${listOf(arms)}`, options);
  else {
    const missing = arms.filter(({ id }) => !Object.hasOwn(options, id));
    if (missing.length > 0)
      refuse(`'options' must describe every target, and lacks ${listOf(missing)}`, "options");
    for (const [id, description] of Object.entries(options)) {
      if (!ids.has(id))
        refuse(`no data edge leads to the option '${id}'; add one, or remove it`, "options", id);
      else if (typeof description !== "string" || description.trim() === "")
        refuse(`the option '${id}' needs a description`, "options", id);
    }
  }

  if (decider === "rule") refuse(`the decider "rule" is reserved; use "manual" or "llm"`, "decider");
  else if (decider !== "manual" && decider !== "llm")
    found.mismatch(at(location, "config", "decider"), `"manual" or "llm"`, decider);
  for (const key of ["fallback", "pinned"]) {
    const choice = config[key] ?? null;
    if (choice !== null && !ids.has(choice as string))
      found.mismatch(at(location, "config", key), `one of ${listOf(arms)}`, choice);
  }
  if (decider === "manual" && pinned === null)
    refuse("a manual route needs 'pinned', the option that it takes", "decider");
  if (decider === "llm" && pinned !== null) refuse(`'pinned' goes only with the decider "manual"`, "pinned");
}
