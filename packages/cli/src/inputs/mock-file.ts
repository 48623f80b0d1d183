import type { Format, MockScript } from "@graph/runtime";
import { GraphError, messageOf } from "@graph/spec/plan";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { parseDocument } from "yaml";
import { readTextFile } from "./text-file.ts";

type Fail = (offset: number, problem: string) => never;

function parseJson(text: string, fail: Fail): unknown {
  const errors: ParseError[] = [];
  const value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return value;
  const words = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
  return fail(first.offset, `This is not JSON: ${words.toLowerCase()}`);
}

function parseYaml(text: string, fail: Fail): unknown {
  const document = parseDocument(text, { merge: true, prettyErrors: false });
  const [first] = document.errors;
  if (first) return fail(first.pos[0], first.message);
  try {
    return document.toJS();
  } catch (error) {
    return fail(0, messageOf(error));
  }
}

/** The runtime checks what the script says. */
export async function readMockFile(path: string, format?: Format): Promise<MockScript> {
  const text = await readTextFile(path);
  const fail: Fail = (offset, problem) => {
    const lines = text.slice(0, offset).split("\n");
    const place = `${path}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
    throw new GraphError("invalid-mock", `${place}: ${problem.replace(/\.?$/, ".")}`);
  };
  const script = format?.parseMock?.(text) ?? (/\.jsonc?$/i.test(path) ? parseJson : parseYaml)(text, fail);
  return (script ?? fail(0, "The script is empty. To script no node, write {}")) as MockScript;
}
