import { parseSync, Visitor } from "vite";

/** As much of an expression's syntax tree as is read here. */
interface Syntax {
  type: string;
  start: number;
  name?: string;
  value?: unknown;
  computed?: boolean;
  property?: Syntax;
  expression?: Syntax;
  elements?: (Syntax | null)[];
}

/** Keys that only some types of node have, so that to ask for one is to ask for the type. */
const TELLING_KEYS =
  /^(attach|builtIn|calls|each|fallbackModels|graph|history|output|prompt|resident|tools|value)$/;

/** The last name in `type`, `node.type` or `draft.node?.type`. */
function nameOf(syntax: Syntax): string | undefined {
  if (syntax.expression) return nameOf(syntax.expression);
  return syntax.property && !syntax.computed ? syntax.property.name : syntax.name;
}

/**
 * The lines on which a file tells types of node apart in a way that the compiler cannot check: by comparing a `type`
 * with the name of one, by a `switch` or a list of such names, or by testing for a key with `in`.
 */
export function typeComparisons(path: string, text: string, typeNames: readonly string[]): number[] {
  // Most files have neither, and need not be parsed.
  if (!text.includes('" in ') && !typeNames.some((name) => text.includes(`"${name}"`))) return [];
  const found: Syntax[] = [];
  const isTypeName = (syntax: Syntax | null): boolean => typeNames.includes(syntax?.value as string);
  const isType = (syntax: Syntax | undefined): boolean => syntax !== undefined && nameOf(syntax) === "type";
  const lists = new Set<string | undefined>();
  const isList = (syntax: Syntax): boolean =>
    syntax.expression
      ? isList(syntax.expression)
      : (syntax.elements?.some(isTypeName) ?? lists.has(syntax.name));

  new Visitor({
    VariableDeclarator({ id, init }) {
      if (init && isList(init.type === "NewExpression" ? (init.arguments[0] ?? init) : init))
        lists.add(nameOf(id));
    },
    BinaryExpression({ operator, left, right }) {
      const compares = (isType(left) && isTypeName(right)) || (isType(right) && isTypeName(left));
      const asksForKey =
        TELLING_KEYS.test(String((left as Syntax).value)) && /^(node|plan)$/.test(nameOf(right) ?? "");
      if (/^[=!]==?$/.test(operator) ? compares : operator === "in" && asksForKey) found.push(left);
    },
    SwitchStatement({ discriminant, cases }) {
      if (isType(discriminant)) found.push(...cases.filter(({ test }) => isTypeName(test)));
    },
    CallExpression({ callee, arguments: [sought] }) {
      const isSearch = callee.type === "MemberExpression" && /^(includes|has)$/.test(nameOf(callee) ?? "");
      if (isSearch && isType(sought) && isList(callee.object)) found.push(callee);
    },
  }).visit(parseSync(path, text).program);
  return found.map(({ start }) => text.slice(0, start).split("\n").length);
}
