import { messageOf } from "@graph/spec/errors";
import { isList, isObject } from "@graph/spec/json";

const LONGEST_QUOTE = 400;

/** Equal for the same JSON, in whatever order its keys come. A field that is undefined counts as absent. */
function canonical(value: unknown): string {
  if (isList(value)) return `[${value.map(canonical).join(",")}]`;
  if (!isObject(value)) return String(JSON.stringify(value));
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return `{${fields.map(([key, field]) => `${JSON.stringify(key)}:${canonical(field)}`).sort()}}`;
}

export function ensure(holds: unknown, problem: string): asserts holds {
  if (!holds) throw new Error(problem);
}

export function same(actual: unknown, expected: unknown, subject: string): void {
  const [got, wanted] = [canonical(actual), canonical(expected)];
  if (got === wanted) return;
  const quote = (text: string): string =>
    text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text;
  throw new Error(`${subject}: expected ${quote(wanted)}, got ${quote(got)}.`);
}

/** "ok", or the code of what `call` throws or rejects with. */
export async function outcomeOf(call: () => unknown): Promise<string> {
  try {
    await call();
    return "ok";
  } catch (error) {
    return isObject(error) && typeof error.code === "string" ? error.code : messageOf(error);
  }
}

export async function refuses(call: () => unknown, code: string, subject: string): Promise<void> {
  same(await outcomeOf(call), code, subject);
}

export async function eventually(
  holds: () => boolean | Promise<boolean>,
  patienceMs: number,
  subject: string,
): Promise<void> {
  const deadline = Date.now() + patienceMs;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`${subject}: nothing came within ${patienceMs} ms.`);
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}
