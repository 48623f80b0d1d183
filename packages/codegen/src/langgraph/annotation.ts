import type { PythonModule } from "./module.ts";
import { str } from "./syntax.ts";

/** Where a type comes from, and how many arguments it takes if it has any. */
type Known = [name: string, module: string | undefined, arity: number | "any"];

const from = (module: string | undefined, arity: Known[2], names: string): Known[] =>
  names.split(" ").map((name) => [name, module, arity]);

const KNOWN = [
  ...from(undefined, 0, "str int float bool bytes None"),
  ...from(undefined, 1, "list set"),
  ...from(undefined, 2, "dict"),
  ...from(undefined, "any", "tuple"),
  ...from("typing", 0, "Any"),
  ...from("typing", 1, "List Set Sequence Optional"),
  ...from("typing", 2, "Dict Mapping"),
  ...from("typing", "any", "Tuple Union Literal"),
  ...from("datetime", 0, "datetime date"),
  ...from("langchain_core.documents", 0, "Document"),
  ...from(
    "langchain_core.messages",
    0,
    "BaseMessage AnyMessage AIMessage HumanMessage SystemMessage ToolMessage ToolCall",
  ),
];
const NEEDS_ARGUMENTS = ["Optional", "Union", "Literal"];

/**
 * Writes a type, and adds its imports. It is called only once the whole type has been read, so an invalid one adds
 * none.
 */
type TypeWriter = (module: PythonModule) => string;

/** Reads a type from its tokens. Nothing of its text is copied, so a type can hold no code. */
class TypeReader {
  readonly #tokens: string[];
  /** Whether some part became `Any`. */
  hasUnknownPart = false;

  constructor(text: string) {
    this.#tokens = text.match(/"[^"]*"|'[^']*'|-?[\p{L}\p{N}_.]+|\S/gu) ?? [];
  }

  read(): TypeWriter {
    const type = this.#union();
    return this.#tokens.length === 0 ? type : this.#any();
  }

  #union(): TypeWriter {
    const first = this.#single();
    if (!this.#take("|")) return first;
    const rest = this.#union();
    return (module) => [...new Set([first(module), rest(module)])].join(" | ");
  }

  #single(): TypeWriter {
    const word = this.#tokens.shift()?.split(".").at(-1) ?? "";
    const known =
      KNOWN.find(([name]) => name === word) ??
      KNOWN.find(([name]) => name.toLowerCase() === word.toLowerCase());
    const args: TypeWriter[] = [];
    if (this.#take("[")) {
      do args.push(this.#argument(known?.[0] ?? "", args.length));
      while (this.#take(","));
      if (!this.#take("]")) return this.#any();
    }
    if (!known) return this.#any();
    const [name, source, arity] = known;
    const fits =
      args.length === 0 ? !NEEDS_ARGUMENTS.includes(name) : arity === "any" || arity === args.length;
    if (!fits) return this.#any();
    return (module) => {
      const head = source ? module.library(source, name) : name;
      return args.length === 0 ? head : `${head}[${args.map((arg) => arg(module)).join(", ")}]`;
    };
  }

  #argument(of: string, position: number): TypeWriter {
    if (/^tuple$/i.test(of) && position === 1 && this.#tokens[1] === "]" && this.#take("..."))
      return () => "...";
    const [token = ""] = this.#tokens;
    const isText = /^(["']).*\1$/s.test(token);
    if (of !== "Literal" || !(isText || /^(0|-?[1-9]\d*|True|False)$/.test(token))) return this.#union();
    this.#tokens.shift();
    return () => (isText ? str(token.slice(1, -1)) : token);
  }

  #take(token: string): boolean {
    return this.#tokens[0] === token && this.#tokens.shift() !== undefined;
  }

  #any(): TypeWriter {
    this.hasUnknownPart = true;
    return (module) => module.library("typing", "Any");
  }
}

/** A type from the graph's file as Python. `hasUnknownPart` says that `Any` stands for a part that is not known. */
export function annotationOf(type: string, module: PythonModule): { code: string; hasUnknownPart: boolean } {
  const reader = new TypeReader(type);
  return { code: reader.read()(module), hasUnknownPart: reader.hasUnknownPart };
}

/** As an attribute with a value, one of these would hide the type for the lines after it. */
export const TYPE_NAMES = KNOWN.map(([name]) => name);
