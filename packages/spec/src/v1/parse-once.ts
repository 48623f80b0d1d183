import { parseExpression } from "../plan/expression.ts";
import type { Translation } from "../plan/translate.ts";
import type { CheckContext, GraphDraft } from "./draft.ts";

const known = new WeakMap<CheckContext, Map<string, Translation>>();

/** Parses an expression once, however many of the checks look at it. */
export function parseOnce(expression: string, { context }: GraphDraft): Translation {
  const translations = known.get(context) ?? new Map<string, Translation>();
  const translation = translations.get(expression) ?? parseExpression(expression);
  known.set(context, translations.set(expression, translation));
  return translation;
}
