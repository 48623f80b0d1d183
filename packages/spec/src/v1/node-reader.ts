import { messageOf } from "../errors/graph-error.ts";
import { didYouMean, nearest } from "../errors/suggest.ts";
import { getOwn, type Json, type JsonSchema } from "../json/values.ts";
import { compileLoadedPattern } from "../pattern/lazy.ts";
import type { Choice, CodeRef, StateField } from "../plan/plan.ts";
import { SourceText } from "../source.ts";
import { declaredAt } from "../typing/type.ts";
import { checkMemoryTool } from "./check-memory-tools.ts";
import { checkInheritedWrites } from "./check-tool-writes.ts";
import { type GraphDraft, isInvalidDeclaration, type NodeDraft, type Use } from "./draft.ts";
import { lowerCodeRef, readFile } from "./files.ts";
import type { Word } from "./keys.ts";
import { Place } from "./place.ts";
import { eachString, lowerFields, placedWords } from "./values.ts";

const MAX_TEMPLATE_CHARACTERS = 64_000_000;

/**
 * Checks a node's id. A misspelt one is reported and then read as the id that was meant, so that it causes no
 * further errors.
 */
export function resolveNode(id: string, place: Place, graph: GraphDraft): string[] {
  if (graph.ids.has(id)) return [id];
  place.error("unknown-node", `There is no node "${id}".${didYouMean(id, graph.ids)}`);
  const meant = nearest(id, graph.ids);
  graph.hasUnknownTarget ||= meant === undefined;
  return meant === undefined ? [] : [meant];
}

/** Reads the keys of one node, checking each name that they mention. */
export class NodeReader<Keys> {
  readonly keys: Keys;
  readonly draft: NodeDraft;
  choices: Choice[] | undefined;

  constructor(keys: Keys, draft: NodeDraft) {
    this.keys = keys;
    this.draft = draft;
  }

  #value<T>(key: string): T | undefined {
    return getOwn(this.keys as Record<string, T>, key);
  }

  /** The value of a key whose strings are templates. */
  template<T = string>(key: keyof Keys & string, locals?: Use["locals"]): T | undefined {
    const value = this.#value<Json>(key);
    if (value === undefined) return undefined;
    eachString(value, this.draft.at(key), (source, place) => this.use(source, "template", place, locals));
    return value as T;
  }

  /** Records a template or a condition, to be checked once every node is known. */
  use(source: string, kind: Use["kind"], place: Place, locals?: Use["locals"]): void {
    const { context } = this.draft.graph;
    if (context.characters > MAX_TEMPLATE_CHARACTERS) return;
    context.characters += source.length;
    if (context.characters > MAX_TEMPLATE_CHARACTERS)
      this.draft.place.error(
        "too-large",
        "With this node, the graph's prompts and other templates have more than 64 million characters.",
        { key: true },
      );
    if (kind === "template" && !source.includes("{{")) return;
    this.draft.graph.uses.push({ source, kind, place, node: this.draft, locals });
  }

  /** `prompt` or `prompt_file`, and likewise `system`. */
  async templateOrFile(key: "prompt" | "system"): Promise<string | undefined> {
    const path = this.#value<string>(`${key}_file`);
    if (path === undefined) return this.template(key as keyof Keys & string);
    this.exclusive(key, `${key}_file`);
    const { context } = this.draft.graph;
    const found = await readFile(path, this.draft.at(`${key}_file`), context);
    if (!found) return "";
    if (found.text.trim() === "")
      this.draft
        .at(`${key}_file`)
        .error(
          "missing-file",
          `"${path}" is empty. Write the ${key === "system" ? "system " : ""}prompt in it.`,
        );
    const source = new SourceText(found.file, found.text);
    const locate = (
      _path: unknown,
      focus?: { words?: readonly string[] },
    ): ReturnType<SourceText["locate"]> => source.locate(0, source.text.length, focus?.words);
    const place = Place.top({ file: found.file, locate, spelling: () => undefined }, context.diagnostics);
    this.use(source.text, "template", place);
    return source.text;
  }

  /** The value of a key that names a module's export, such as `./file.ts#name`. */
  async codeRef(key: keyof Keys & string): Promise<CodeRef | undefined> {
    const reference = this.#value<string>(key);
    return reference === undefined
      ? undefined
      : lowerCodeRef(reference, this.draft.at(key), this.draft.graph.context);
  }

  /** Reports a regular expression that RE2 refuses. */
  pattern(source: string, place: Place): string {
    try {
      compileLoadedPattern(source);
    } catch (error) {
      place.error("invalid-pattern", messageOf(error));
    }
    return source;
  }

  /** Reports if both keys are set. */
  exclusive(first: string, second: string): void {
    if (this.#value(first) === undefined || this.#value(second) === undefined) return;
    this.draft
      .at(second)
      .error("conflicting-keys", `Keep "${first}" or "${second}", not both.`, { key: true });
  }

  /** Reports a missing key, unless a key that was dropped as invalid may be the one. */
  missing(message: string): void {
    if (!this.draft.hasInvalidKey) this.draft.place.error("missing-key", message, { key: true });
  }

  nodes(ids: Word | Word[] | undefined, place: Place): string[] {
    return [...new Set(placedWords(ids, place).flatMap(([id, at]) => resolveNode(id, at, this.draft.graph)))];
  }

  choice(key: keyof Keys & string): string | undefined {
    return this.choiceAt(this.#value(key), this.draft.at(key));
  }

  choiceAt(word: Word | undefined, place: Place): string | undefined {
    if (word === undefined) return undefined;
    const name = String(word);
    const names = this.choices?.map((choice) => choice.name);
    if (names?.includes(name) || this.draft.at("next").damaged) return name;
    // A key that was dropped as invalid may be the missing "next".
    if (!names && this.draft.hasInvalidKey) return name;
    if (!names)
      place.error("unknown-name", `"${name}" must be a choice, so "next" must map choices to nodes.`);
    else
      place.error(
        "unknown-name",
        `"${name}" is not a choice in this node's "next".${didYouMean(name, names)}`,
      );
    return nearest(name, names ?? []) ?? name;
  }

  stateField(name: string, place: Place, atKey = false): StateField | undefined {
    const { state } = this.draft.graph.plan;
    const field = state.find((candidate) => candidate.name === name);
    if (field || isInvalidDeclaration(this.draft.graph, "state", name)) return field;
    const advice = this.draft.graph.inline
      ? ' Add it to the child\'s "share".'
      : ' Declare it under "state".';
    const names = state.map((candidate) => candidate.name);
    const hint = didYouMean(name, names) || advice;
    place.error("unknown-name", `There is no state field "${name}".${hint}`, { key: atKey });
    return state[names.indexOf(nearest(name, names) ?? name)];
  }

  stateFields(key: keyof Keys & string): StateField[] {
    return placedWords(this.#value(key), this.draft.at(key)).flatMap(
      ([name, at]) => this.stateField(name, at) ?? [],
    );
  }

  model(name: string, place: Place): string {
    const { models } = this.draft.graph.plan;
    if (name.includes("{{")) this.use(name, "template", place);
    else if (name.includes("${")) {
      place.error(
        "unknown-name",
        '${NAME} is read only in "models" and "tools". Give this model an alias there.',
      );
    } else if (
      !getOwn(models, name) &&
      !/^[^/]+\/./.test(name) &&
      !isInvalidDeclaration(this.draft.graph, "models", name)
    ) {
      const hint = didYouMean(name, Object.keys(models));
      place.error("unknown-name", `"${name}" is neither provider/model nor an alias in "models".${hint}`);
    }
    return name;
  }

  tools(key: keyof Keys & string): string[] {
    const { tools } = this.draft.graph.plan;
    return placedWords(this.#value(key), this.draft.at(key)).map(([name, place]) => {
      const [alias = ""] = name.split(".");
      checkInheritedWrites(name, this.draft.graph, place);
      if (!getOwn(tools, name) && getOwn(tools, alias)?.source?.kind === "memory")
        checkMemoryTool(name.slice(alias.length + 1), place);
      if (
        getOwn(tools, name) ||
        getOwn(tools, alias)?.source ||
        isInvalidDeclaration(this.draft.graph, "tools", alias)
      )
        return name;
      const message = `"${name}" is not in "tools".`;
      if (nearest(alias, Object.keys(tools)))
        place.error("unknown-name", message + didYouMean(alias, Object.keys(tools)));
      else
        place.warning(
          "unknown-name",
          `${message} If your program registers it, declare it there as ${name}: {}.`,
        );
      return name;
    });
  }

  /**
   * The fields that a result must have. If the node has choices, `choice` is added from `next`, so the two always
   * agree.
   */
  resultFields(key: keyof Keys & string, otherwise?: JsonSchema): JsonSchema | undefined {
    const place = this.draft.at(key);
    const declared = lowerFields(this.#value(key), place);
    const schema = declared ?? (this.choices && otherwise);
    if (!schema || !this.choices) return schema;
    const names = this.choices.map(({ name }) => name);
    const { choice = {} } = schema.properties ?? {};
    const stray = choice.enum?.find((value) => !names.includes(value as string));
    if (stray !== undefined || (choice.type ?? "string") !== "string") {
      place
        .at("choice")
        .error("type-mismatch", `"choice" must be one of the keys of "next": ${names.join("|")}.`);
    }
    return {
      ...schema,
      properties: {
        ...schema.properties,
        choice: declaredAt(this.draft.at("next"), { ...choice, type: "string", enum: choice.enum ?? names }),
      },
      required: [
        ...new Set([...(schema.required ?? []), ...(choice.default === undefined ? ["choice"] : [])]),
      ],
    };
  }
}
