import { messageOf } from "@graph/spec/errors";

/** An error and what caused it, outermost first. */
export function causesOf(error: unknown): unknown[] {
  const causes = [error];
  for (const last of causes)
    if (last instanceof Error && last.cause instanceof Error && last.cause.message) causes.push(last.cause);
  return causes;
}

/** "fetch failed" says nothing, so the reason is taken from its cause. */
export function reasonOf(error: unknown, hide: (text: string) => string = String): string {
  return hide(messageOf(causesOf(error).at(-1)))
    .slice(0, 1000)
    .replace(/\.$/, "");
}
