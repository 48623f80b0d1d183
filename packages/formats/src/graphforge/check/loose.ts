import { isList, isObject, type Json, mapValues } from "@graph/spec/json";

const FLAGS = ["async_fn", "interrupt_before", "interrupt_after"];
const NUMBERS = ["temperature", "top_k"];
const STATE_TYPES = /^(typeddict|pydantic|messages)$/i;
const PROVIDERS = /^(openai|anthropic|ollama|groq|qdrant|sqlite)$/i;

/** GraphForge reads YAML 1.1 into pydantic models, so `yes` is true there, and `"0.2"` is a number. */
export function withLooseScalars(value: Json, key = ""): Json {
  if (isList(value)) return value.map((item) => withLooseScalars(item));
  if (isObject(value)) return mapValues(value, withLooseScalars);
  const word = String(value);
  if (FLAGS.includes(key) && /^(true|yes|on|[ty1])$/i.test(word)) return true;
  if (FLAGS.includes(key) && /^(false|no|off|[fn0])$/i.test(word)) return false;
  if (key === "provider" && PROVIDERS.test(word)) return word.toLowerCase();
  if (key === "state_type" && STATE_TYPES.test(word)) return word.toLowerCase();
  return NUMBERS.includes(key) && /^(\d+(\.\d*)?|\.\d+)$/.test(word) ? Number(word) : value;
}
