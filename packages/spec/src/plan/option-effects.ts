import { isList, isObject, type Json, type JsonObject } from "../json/values.ts";
import { byteLength } from "./tokens.ts";

// A model's `options` go to the vendor as they are, so they can change what a call is billed for. Names are compared
// without case or underscores and at any depth, since each vendor and SDK spells and nests them in its own way.

const OUTPUT_LIMIT =
  /^(max(|completion|output|new|gen)tokens|maxtokenstosample|maxgenlen|numpredict|npredict)$/;
const COPIES = /^(n|ncmpl|bestof|candidatecount|numreturnsequences|numgenerations)$/;
const THINKING_BUDGET = /^(budgettokens|(thinking|reasoning)(token)?budget(tokens)?)$/;
/** They bring in text that is not in the request: something stored, searched for or fetched. */
const OPEN_INPUT =
  /^(previousresponseid|conversation|cachedcontent|container|mcpservers|tools|plugins|websearchoptions|searchparameters|enablesearch|datasources|url|imageurl|fileurl|documenturl|fileid|fileuri|filedata)$/;
/** They turn on tools that the vendor runs, and may charge for by the use. */
const VENDOR_TOOLS = /^(tools|plugins|websearchoptions|searchparameters|enablesearch)$/;
/** Stands for the uses of a tool that has no limit. Anthropic pauses a turn after this many rounds. */
const USUAL_MOST_USES = 10;
/** These are the user's own data, where any name may occur. */
const DATA = /^(metadata|schema|jsonschema|responseschema|guidedjson|logitbias|headers)$/;
/** Their text becomes part of the prompt. */
const PROMPT_TEXT =
  /^(messages|input|prompt|system|systeminstruction|instructions|documents|functions|prediction|responseformat|text|outputconfig|chattemplate(kwargs)?)$/;

export interface OptionEffects {
  /** Zero if they set none, and infinite if they take the limit away. */
  outputLimit: number;
  /** How many answers are made and billed. */
  copies: number;
  thinkingBudget: number;
  inputBytes: number;
  /** How often one request may use the tools that the vendor runs. */
  toolUses: number;
  /** The option that adds input of any size. */
  openInput?: string;
  cache?: "short" | "long";
}

/** Null and -1 mean "no limit" to vendors, and a `${NAME}` may turn out to be anything. */
function amountOf(value: Json): number {
  const amount = typeof value === "string" || typeof value === "number" ? Number(value) : Number.NaN;
  return amount > 0 ? Math.ceil(amount) : Infinity;
}

function usesOf(tool: Json, fallback: number): number {
  if (!isObject(tool)) return fallback;
  if (tool.type === "function" || tool.type === "custom" || "input_schema" in tool) return 0;
  const most = amountOf(tool.max_uses ?? null);
  return most < Infinity ? most : fallback;
}

export function optionEffects(options: JsonObject = {}): OptionEffects {
  const effects: OptionEffects = { outputLimit: 0, copies: 1, thinkingBudget: 0, inputBytes: 0, toolUses: 0 };
  const mostUses = amountOf(options.max_tool_calls ?? null);

  function read(key: string, value: Json, parent: string): void {
    const name = key.toLowerCase().replaceAll("_", "");
    if (THINKING_BUDGET.test(name) || (parent === "reasoning" && name === "maxtokens")) {
      // Zero turns thinking off, and -1 leaves it to the model, within the limit on output.
      if (typeof value === "string" || Number(value) > 0)
        effects.thinkingBudget = Math.max(effects.thinkingBudget, Number(value) <= 0 ? 0 : amountOf(value));
    } else if (OUTPUT_LIMIT.test(name)) effects.outputLimit = Math.max(effects.outputLimit, amountOf(value));
    else if (value === null || value === false || DATA.test(name)) return;
    else if (COPIES.test(name)) effects.copies = Math.max(effects.copies, amountOf(value));
    else if (name === "cachecontrol") effects.cache ??= "short";
    else if (name === "ttl" && /h$|\$\{/.test(String(value))) effects.cache = "long";
    // A `prompt` that is an object names one that the vendor has stored.
    else if (OPEN_INPUT.test(name) || (name === "prompt" && isObject(value))) effects.openInput ??= key;
    if (VENDOR_TOOLS.test(name))
      for (const tool of isList(value) ? value : [value])
        effects.toolUses += usesOf(tool, mostUses < Infinity ? mostUses : USUAL_MOST_USES);
    if (PROMPT_TEXT.test(name)) effects.inputBytes += byteLength(value);
    readAll(value, name);
  }

  function readAll(value: Json, parent: string): void {
    if (isList(value)) for (const item of value) readAll(item, parent);
    else if (isObject(value)) for (const [key, inner] of Object.entries(value)) read(key, inner, parent);
  }

  readAll(options, "");
  return { ...effects, toolUses: Math.min(effects.toolUses, mostUses) };
}
