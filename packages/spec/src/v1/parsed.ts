import { parseExpression } from "../plan/expression.ts";
import type { Translation } from "../plan/translate.ts";
import type { Checking, GraphDraft } from "./draft.ts";

const known = new WeakMap<Checking, Map<string, Translation>>();

/** As `parseExpression`, but once for all the passes of one check. */
export function parsed(expression: string, { checking }: GraphDraft): Translation {
  const translations = known.get(checking) ?? new Map<string, Translation>();
  const translation = translations.get(expression) ?? parseExpression(expression);
  known.set(checking, translations.set(expression, translation));
  return translation;
}
