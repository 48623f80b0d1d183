import { isList } from "@graph/spec/json";
import type { Rule } from "./graph.ts";
import { compileSearch } from "./python/pattern.ts";
import { casefold, quote, strip } from "./python/text.ts";
import { isTruthy, str } from "./python/values.ts";

const searches = new WeakMap<Rule, ReturnType<typeof compileSearch>>();

/** The first rule that the text meets, and why. */
export function firstMatch(
  rules: readonly Rule[],
  text: string,
): { choice: string; reason: string } | undefined {
  for (const [index, rule] of rules.entries()) {
    const reason = reasonFor(rule, text);
    if (reason) return { choice: rule.choice, reason: `rule ${index + 1}: ${reason}` };
  }
  return undefined;
}

export const needlesOf = ({ value }: Rule): string[] => (isList(value) ? value : [value]).map(str);

function reasonFor(rule: Rule, text: string): string | false {
  const { matcher, value } = rule;
  switch (matcher) {
    case "contains": {
      const folded = casefold(text);
      const found = needlesOf(rule).find((needle) => folded.includes(casefold(needle)));
      return found !== undefined && `contains ${quote(found)}`;
    }
    case "equals":
      return casefold(strip(text)) === casefold(strip(str(value))) && `equals ${quote(str(value))}`;
    case "matches": {
      const search = searches.get(rule) ?? compileSearch(str(value));
      searches.set(rule, search);
      const offset = search(text);
      return offset !== undefined && `matches /${str(value)}/ at ${offset}`;
    }
    case "not_empty": {
      const isFilled = strip(text) !== "";
      return isFilled === isTruthy(value) && (isFilled ? "input is non-empty" : "input is empty");
    }
    case "always":
      return isTruthy(value) && "catch-all rule";
  }
}
