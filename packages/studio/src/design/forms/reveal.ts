import type { DocumentPath } from "@graph/spec";
import { isWithin } from "../checking/path-at.ts";
import type { Problem } from "../checking/problem.ts";
import type { Control } from "../draft/version.ts";

/** The controls in which a problem may be put right, the likeliest first. */
export function controlsFor({ code, message, path, isName }: Partial<Problem>): Control[] {
  if (!path?.length) return [];
  // These are reported at a node, and their message names the key that it lacks.
  const isLacking = code === "missing-key" || code === "unbounded-loop";
  const keys = isLacking ? Array.from(message?.matchAll(/"(\w+)"/g) ?? [], ([, key]) => key as string) : [];
  return [...keys.map((key) => ({ path: [...path, key] })), { path, isName }];
}

/** The properties by which `reveal` finds a control. */
export const marked = ({ path, isName }: Control): object => ({
  "data-control": JSON.stringify({ path, isName }),
});

/** Puts the focus in the first of the controls that the form has, or else in the nearest. Gives whether there was one. */
export function reveal(form: HTMLElement, wanted: readonly Control[]): boolean {
  const shown = Array.from(form.querySelectorAll<HTMLElement>("[data-control]"), (element) => ({
    element,
    ...(JSON.parse(element.dataset.control as string) as Control),
  }));
  const values = shown.filter(({ isName }) => !isName);
  const isAt = (a: DocumentPath, b: DocumentPath): boolean => a.length === b.length && isWithin(a, b);
  const exact = wanted.flatMap(({ path, isName }) => [
    ...(isName ? [] : values).filter((each) => isAt(each.path, path)),
    ...shown.filter((each) => each.isName && isAt(each.path, path)),
  ]);
  const { path } = wanted.at(-1) as Control;
  const found =
    exact[0] ??
    values.find((each) => isWithin(each.path, path)) ??
    values.findLast((each) => isWithin(path, each.path));
  found?.element.focus({ preventScroll: true });
  found?.element.scrollIntoView({ block: "center" });
  return found !== undefined;
}
