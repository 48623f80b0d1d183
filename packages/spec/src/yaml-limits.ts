import * as yaml from "yaml";
import { MAX_NESTING } from "./json/size.ts";

export const MAX_CHARACTERS = 16_000_000;
export const MAX_ALIASES = 10_000;
export const YAML_OPTIONS = {
  schema: "core",
  merge: true,
  stringKeys: true,
  uniqueKeys: false,
  prettyErrors: false,
};

export class PastLimit extends Error {
  readonly offset: number;

  constructor(message: string, offset = 0) {
    super(message);
    this.offset = offset;
  }
}

const MOST_STRAY_TOKENS = 100;

/** `yaml.parseDocument`, which would read all of a hopeless text, and build it in memory, before it refused it. */
export function parseTree(text: string): yaml.Document {
  const parser = new yaml.Parser();
  function* tokens(): Generator<yaml.CST.Token> {
    let strays = 0;
    for (const lexeme of new yaml.Lexer().lex(text)) {
      for (const token of parser.next(lexeme)) {
        yield token;
        if (token.type === "error" && ++strays > MOST_STRAY_TOKENS) return;
      }
      // The stack also holds the document and a scalar.
      if (parser.stack.length > MAX_NESTING + 3)
        throw new PastLimit(`This is nested more than ${MAX_NESTING} deep.`, parser.offset - lexeme.length);
    }
    yield* parser.end();
  }
  const [first, second] = new yaml.Composer(YAML_OPTIONS).compose(tokens(), true, text.length) as unknown as [
    yaml.Document.Parsed,
    yaml.Document.Parsed?,
  ];
  if (second)
    first.errors.push(new yaml.YAMLParseError([second.range[0], second.range[1]], "MULTIPLE_DOCS", ""));
  return first;
}

/** Works out how long the text would be with each alias written out, and writes none out. */
export function checkAliases(tree: yaml.Document): void {
  const anchors = new Map<string, yaml.Node>();
  const gains = new Map<unknown, number>();
  let [anchored, count, length] = [0, 0, tree.range?.[1] ?? 0];
  yaml.visit(tree, (_, node, ancestors) => {
    if (yaml.isNode(node) && node.anchor) {
      anchors.set(node.anchor, node);
      if (++anchored > MAX_ALIASES)
        throw new PastLimit(`The file has more than ${MAX_ALIASES} anchors. Remove some.`, node.range?.[0]);
    }
    if (!yaml.isAlias(node)) return;
    const target = anchors.get(node.source);
    const [start, end] = target?.range ?? [0, 0];
    const gain = end - start + (gains.get(target) ?? 0);
    for (const above of ancestors) gains.set(above, (gains.get(above) ?? 0) + gain);
    length += gain;
    if (++count > MAX_ALIASES)
      throw new PastLimit(`The file has more than ${MAX_ALIASES} aliases. Repeat less.`, node.range?.[0]);
    if (length > MAX_CHARACTERS)
      throw new PastLimit(
        `The file's aliases expand to more than ${MAX_CHARACTERS} characters. Repeat less.`,
        node.range?.[0],
      );
  });
}
