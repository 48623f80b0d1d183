import * as yaml from "yaml";
import type { SourceText } from "./source.ts";

export type YamlProblem = [message: string, start?: number, end?: number];

const EXPLANATIONS: Partial<Record<yaml.ErrorCode, string>> = {
  TAB_AS_INDENT: "YAML does not allow tabs for indentation. Use spaces.",
  MULTIPLE_DOCS: "The file holds several YAML documents. Keep one, or split the file.",
  NON_STRING_KEY: 'A key must be text. If this is a template, put it in quotes: "{{ … }}".',
  BLOCK_AS_IMPLICIT_KEY:
    'A mapping cannot start here. Check the indentation, and put text that has ": " in quotes.',
  RESOURCE_EXHAUSTION: "This is nested too deeply.",
};
const JSON_TAGS = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|merge)$/;

/** Why the text is not YAML. */
export function syntaxProblems({ errors }: yaml.Document, source: SourceText): YamlProblem[] {
  // Once the indentation is unknown, so is everything else.
  const tab = errors.find(({ code }) => code === "TAB_AS_INDENT");
  const fence = /^```/m.exec(source.text);
  if (fence)
    return [["This is a Markdown code fence. Remove it, here and at the end.", fence.index, fence.index + 3]];
  const space = /^( *(?:- )?[\w"'?-]+:| *-?)\u00a0/m.exec(source.text);
  const end = space ? space.index + space[0].length : 0;
  // One that is far from the first complaint may be in the text of a prompt.
  if (space && Math.abs(source.locate(end, end).line - source.locate(...(errors[0]?.pos ?? [0, 0])).line) < 2)
    return [["This is a no-break space, which YAML reads as text. Type a plain space.", end - 1, end]];
  const problems = new Map<number, YamlProblem>();
  for (const { code, message, pos } of tab ? [tab] : errors) {
    const { line, sourceLine } = source.locate(...pos);
    const explained =
      source.text[pos[0]] === "{" && sourceLine.includes("{{")
        ? 'YAML reads a bare {{ as a mapping, so this value must be in quotes: "{{ … }}".'
        : /^\s*\/[/*]/.test(sourceLine)
          ? "JSON and YAML have no // or /* comments. Remove this one, or start it with #."
          : (EXPLANATIONS[code] ?? `${message.replace(/\.$/, "")}.`);
    // After its first complaint on a line, the parser is only guessing.
    if (!problems.has(line)) problems.set(line, [explained, ...pos]);
  }
  return [...problems.values()];
}

/** What YAML allows but would be misread. After an `unreadable` one, the file has no value to go on with. */
export function contentProblems(
  tree: yaml.Document,
  source: SourceText,
): { repeated: YamlProblem[]; unreadable: YamlProblem[] } {
  const repeated: YamlProblem[] = [];
  const unreadable: YamlProblem[] = [];
  const anchors = new Map<string | undefined, yaml.Node>();
  const at = ({ range }: yaml.Node, message: string): YamlProblem => [message, range?.[0], range?.[1]];

  yaml.visit(tree, (_, node, ancestors) => {
    if (yaml.isAlias(node)) {
      const target = anchors.get(node.source);
      if (!target)
        unreadable.push(
          at(node, `There is no anchor &${node.source} above. Put text that starts with * in quotes.`),
        );
      else if (ancestors.includes(target))
        unreadable.push(at(node, `&${node.source} cannot contain itself.`));
      return;
    }
    if (!yaml.isNode(node)) return;
    anchors.set(node.anchor, node);
    // The parser drops a tag that it does not know: `if: !a && b` would become `if: b`.
    if (node.tag !== undefined && !JSON_TAGS.test(node.tag)) {
      const start = source.text.lastIndexOf("!", (node.range?.[0] ?? 0) - 1);
      unreadable.push(["YAML reads ! as the start of a tag. Put this value in quotes.", start]);
    }
    if (yaml.isScalar(node) && typeof node.value === "number" && !Number.isFinite(node.value))
      unreadable.push(at(node, `${node.source} is not a finite number. If it is text, put it in quotes.`));
    for (const key of yaml.isMap(node) ? repeatedKeys(node) : [])
      repeated.push(at(key, `The key "${key.value}" is repeated. Remove or rename one.`));
  });
  return { repeated, unreadable };
}

/** The library's own test for these takes quadratic time. */
function repeatedKeys(map: yaml.YAMLMap): yaml.Scalar[] {
  const seen = new Set<unknown>();
  const repeated: yaml.Scalar[] = [];
  for (const { key } of map.items) {
    if (!yaml.isScalar(key) || key.value === "<<") continue;
    if (seen.has(key.value)) repeated.push(key);
    seen.add(key.value);
  }
  return repeated;
}
