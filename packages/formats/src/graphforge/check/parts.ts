import { didYouMean } from "@graph/spec/errors";
import type { Place } from "@graph/spec/internal";
import { getOwn, isObject, type Json } from "@graph/spec/json";
import type { Chain, Config, Tool } from "../model.ts";
import { modelOf } from "./config.ts";
import { entryAt, type Models } from "./models.ts";
import { identifierOf, type Sources } from "./project.ts";
import type { ChainShape, FileShape, ToolShape } from "./shape.ts";

const DEFAULT_PROMPT = "You are a helpful assistant.";

/** One file, while it is being checked. */
export interface FileContext {
  /** As it is written. The shape lacks the entries that have nothing after their name. */
  value: Json;
  file: FileShape;
  top: Place;
  sources: Sources;
  config: Config;
  models: Models;
}

type Section = "nodes" | "chains" | "tools";

export function entriesOf<S extends Section>(
  { value, file, top }: FileContext,
  section: S,
): [name: string, shape: NonNullable<NonNullable<FileShape[S]>[string]>, place: Place][] {
  const written = isObject(value) && value[section];
  const names = isObject(written) ? top.at(section).keysInOrder(written) : [];
  return names
    .filter((name) => !name.startsWith("x-"))
    .map((name) => [
      name,
      (getOwn<object | undefined>(file[section], name) ?? {}) as never,
      top.at(section, name),
    ]);
}

/** GraphForge lets a node or a chain name what the file does not declare. That then has every default. */
function withMentioned<Shape>(
  declared: [string, Shape, Place][],
  mentions: [name: string, place: Place][],
  section: Section,
): [string, Shape, Place][] {
  const all = new Map(declared.map((entry) => [entry[0], entry]));
  const known = [...all.keys()];
  for (const [name, place] of mentions) {
    if (all.has(name)) continue;
    place.warning(
      "unknown-name",
      `"${name}" is not under "${section}", so it has every default.${didYouMean(name, known)}`,
    );
    all.set(name, [name, {} as Shape, place]);
  }
  return [...all.values()];
}

const placed = (names: string[] = [], place: Place): [string, Place][] =>
  names.map((name, at) => [name, place.at(at)]);

export async function checkChains(reading: FileContext): Promise<Chain[]> {
  const { sources, value } = reading;
  const mentions = entriesOf(reading, "nodes").flatMap(([, node, place]) =>
    placed(node.chains, place.at("chains")),
  );
  const chains: Chain[] = [];
  for (const [name, shape, place] of withMentioned<ChainShape>(
    entriesOf(reading, "chains"),
    mentions,
    "chains",
  )) {
    const stem = identifierOf(name);
    chains.push({
      name,
      description: shape.description,
      code: await sources.find(shape.module ?? `graphs.chains.${stem}`, shape.runnable ?? stem),
      model: modelOf(shape, entryAt(value, "chains", name), place, reading),
      prompt: (await sources.prompt(shape.prompt, place.at("prompt"))) ?? DEFAULT_PROMPT,
      tools: shape.tools ?? [],
    });
  }
  return chains;
}

export async function checkTools(reading: FileContext): Promise<Tool[]> {
  const { sources } = reading;
  const mentions = entriesOf(reading, "chains").flatMap(([, chain, place]) =>
    placed(chain.tools, place.at("tools")),
  );
  const tools: Tool[] = [];
  for (const [name, shape, place] of withMentioned<ToolShape>(
    entriesOf(reading, "tools"),
    mentions,
    "tools",
  )) {
    const stem = identifierOf(name);
    const {
      description,
      module = `graphs.tools.${stem}`,
      function: exported = stem,
      server_url: url,
    } = shape;
    if (!/^[\w-]{1,64}$/.test(name))
      place.error("invalid-name", "A model takes a tool's name of up to 64 ASCII letters, digits, _ and -.", {
        key: true,
      });
    if (shape.source !== "mcp") {
      if (url !== undefined)
        place.at("server_url").warning("unknown-key", 'It is ignored without "source: mcp".');
      tools.push({ name, description, code: await sources.require(module, exported, place.at("module")) });
      continue;
    }
    if (url === undefined)
      place.error("missing-key", 'An MCP tool needs "server_url", such as http://localhost:8000/mcp.');
    tools.push({ name, description, code: await sources.find(module, exported), serverUrl: url });
  }
  return tools;
}
