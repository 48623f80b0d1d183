import { type ChatQuirks, type ModelEntry, splitModel } from "@graph/spec/plan";

/** A setting that may help. */
export interface Mend {
  /** Two mends of one setting exclude each other. */
  setting: string;
  /** What a failure that it helps with tends to say. */
  hint: RegExp;
  /** It is also worth a try after a refusal that gives no hint. */
  isBlind: boolean;
  /** Undefined where it cannot apply. */
  apply(entry: ModelEntry): ModelEntry | undefined;
}

const isChat = (entry: ModelEntry): boolean =>
  !entry.source && !["openai", "anthropic"].includes(splitModel(entry)[0]);

function quirk<Name extends keyof ChatQuirks>(
  name: Name,
  values: ChatQuirks[Name][],
  hint: RegExp,
  isBlind = true,
): Mend[] {
  return values.map((value) => ({
    setting: name,
    hint,
    isBlind,
    apply: (entry) =>
      isChat(entry) && entry.quirks?.[name] !== value
        ? { ...entry, quirks: { ...entry.quirks, [name]: value } }
        : undefined,
  }));
}

const NOT_FOUND = /^model-not-found/;

const ADDRESS: Mend[] = [
  {
    setting: "baseUrl",
    hint: NOT_FOUND,
    isBlind: false,
    apply: (entry) =>
      entry.baseUrl &&
      splitModel(entry)[0].startsWith("openai") &&
      /^https?:\/\/[^/?]+\/?$/.test(entry.baseUrl)
        ? { ...entry, baseUrl: entry.baseUrl.replace(/\/?$/, "/v1") }
        : undefined,
  },
  {
    // `openai` uses the Responses API, which many servers lack.
    setting: "provider",
    hint: NOT_FOUND,
    isBlind: false,
    apply(entry) {
      const [provider, model] = splitModel(entry);
      return entry.baseUrl && provider === "openai"
        ? { ...entry, provider: "openai-compatible", model }
        : undefined;
    },
  },
];

const tokenField = (hint: RegExp): Mend[] =>
  quirk("maxTokensField", ["max_completion_tokens", "max_tokens"], hint);
const THINK_TAGS = quirk("thinkTags", [true, "opened"], /<\/?think>/, false);
const STRICT_TURNS = quirk("strictTurns", [true], /\broles?\b|alternate|system/i);

export const FOR_REPLY: readonly Mend[] = [
  ...quirk("streamOptions", [false], /stream_options|include_usage/),
  ...tokenField(/max_(completion_)?tokens/),
  ...quirk("cacheControl", [false], /cache_control/, false),
  ...THINK_TAGS,
  ...ADDRESS,
];

export const FOR_USAGE: readonly Mend[] = quirk("streamOptions", [true], /no usage/);

export const FOR_TOKEN_LIMIT: readonly Mend[] = tokenField(/under a limit/);

export const FOR_TOOLS: readonly Mend[] = [
  ...quirk("toolSchemas", ["openapi"], /additionalProperties|schema|parameters|function_declarations/i),
  ...quirk("callIds", ["nine", "plain"], /\bids?\b|call_id/i),
  ...quirk("returnReasoning", [false, "always", true], /reasoning/i),
  ...quirk("thoughtSignatures", [true], /signature/i),
  ...quirk("declareTools", [true], /tools.{0,20}(defined|required|param)|toolConfig/i),
  ...STRICT_TURNS,
];

export const FOR_OUTPUT: readonly Mend[] = [
  ...quirk(
    "responseFormat",
    ["json_object", false, true],
    /^invalid-output|^answer-cut|schema|format|grammar/i,
  ),
  ...THINK_TAGS,
];

export const FOR_THINKING: readonly Mend[] = [
  ...THINK_TAGS,
  ...quirk(
    "thinkingField",
    ["reasoning_effort", "chat_template_kwargs", "reasoning", "thinking", "thinking_config"],
    /thinking|reasoning|chat_template_kwargs/i,
  ),
  ...quirk("thinkingEffort", ["high", "unset"], /effort/i, false),
  // It only ends a refusal, so it comes last.
  ...quirk("thinkingField", ["none"], /^bad-request/),
];

/** The sets of up to three mends that can stand together, smallest first. */
function setsOf(mends: readonly Mend[]): Mend[][] {
  const sets: Mend[][] = [[]];
  for (const set of sets) {
    if (set.length === 3) break;
    const later = mends.slice(mends.indexOf(set.at(-1) as Mend) + 1);
    for (const mend of later)
      if (set.every(({ setting }) => setting !== mend.setting)) sets.push([...set, mend]);
  }
  return sets.slice(1);
}

/**
 * The entries to try, likeliest first. `heard` is what the failures so far have said. A server names one fault at a
 * time, so what it says to one mend may hint at a second.
 */
export function candidatesFor(
  entry: ModelEntry,
  mends: readonly Mend[],
  heard: readonly string[],
  isRefused: boolean,
): ModelEntry[] {
  const fitting = mends.filter((mend) => mend.apply(entry));
  const hinted = fitting.filter(({ hint }) => heard.some((said) => hint.test(said)));
  const blind = isRefused ? fitting.filter((mend) => mend.isBlind || hinted.includes(mend)) : [];
  return [...setsOf(hinted), ...setsOf(blind)].map((set) =>
    set.reduce((mended, { apply }) => apply(mended) ?? mended, entry),
  );
}
