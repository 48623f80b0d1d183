import { messageOf } from "@graph/spec/errors";
import { isList, isObject, type Json, type JsonObject, toText } from "@graph/spec/json";

/** What a vendor said went wrong, in an HTTP error or inside a stream. */
export interface Failure {
  status: number | undefined;
  headers: Headers | undefined;
  /** The vendor's own names for the error: its type, its codes, and the quotas that it ran into. */
  labels: string[];
  message: string;
  /** The objects in the error that say more: Google's `details`, and OpenRouter's `metadata`. */
  details: JsonObject[];
}

/** Both SDKs throw errors of this shape. Reading the shape keeps them from being imported here. */
interface SdkError {
  status?: number;
  headers?: Headers;
  error?: Json;
}

/** An error that came in the body of a response whose status was good. */
export class ReportedError extends Error implements SdkError {
  readonly error: Json;

  constructor(error: unknown) {
    super("The stream reported an error.");
    this.error = error as Json;
  }
}

/** Undefined if the vendor said nothing: the request was not sent, or the connection broke. */
export function failureOf(thrown: unknown): Failure | undefined {
  const { status, headers, error } = (thrown ?? {}) as SdkError;
  if (status === undefined && error === undefined) return undefined;
  // The SDKs put a body that is not JSON in their message, after the status.
  const layers = layersOf(error ?? messageOf(thrown).replace(SDK_WORDS, ""));
  const details = layers.flatMap(({ details, metadata }) => [details, metadata].flat()).filter(isObject);
  const violations = details.flatMap(({ violations }) => violations).filter(isObject);
  const labels = [...layers, ...details, ...violations].flatMap((each) => LABELS.map((key) => each[key]));
  const messages = new Set(layers.map(messageIn).filter(Boolean));
  return {
    status: status ?? layers.map(({ code }) => code).find(isErrorStatus),
    headers,
    labels: labels.filter((label) => typeof label === "string"),
    message: messages.size > 0 ? [...messages].join(": ") : toText(error).replace(/^\{\}$/, ""),
    details,
  };
}

const LABELS = ["code", "type", "status", "error_code", "error_type", "reason", "limit_source", "quotaId"];
const SDK_WORDS = /^\d{3} (status code \(no body\))?| ?\(path: \S*\)$/g;
const MOST_LAYERS = 8;

/** Most vendors put the status of a failed stream in `code`. */
function isErrorStatus(code: Json | undefined): code is number {
  return typeof code === "number" && code >= 400 && code < 600;
}

/** An error and those wrapped in it, outermost first. A gateway gives its upstream's as JSON text. */
function layersOf(given: Json | undefined, depth = 0): JsonObject[] {
  if (!given || depth === MOST_LAYERS) return [];
  const value = typeof given === "string" ? parsedOrText(given) : given;
  if (isList(value)) return layersOf(value[0], depth + 1);
  if (!isObject(value)) return [{ message: toText(value) }];
  const { message, ...rest } = value;
  const wraps = typeof message === "string" ? parsedOrText(message) !== message : isObject(message);
  const inner = [wraps && message, value.error, isObject(value.metadata) && value.metadata.raw];
  return [wraps ? rest : value, ...inner.flatMap((each) => layersOf(each, depth + 1))];
}

function messageIn({ message, detail, metadata, innererror }: JsonObject): string {
  const said = message ?? detail;
  const text = isList(said) ? said.map(complaintIn).join("; ") : toText(said);
  const upstream = isObject(metadata) ? [metadata.provider_name, metadata.reasons].flat() : [];
  const notes = [...upstream, ...filtersIn(innererror)].filter(Boolean).map(toText);
  return notes.length > 0 ? `${text} [${notes.join(", ")}]` : text;
}

/** Those of Azure's filters that stopped the request. */
function filtersIn(inner: Json | undefined): string[] {
  const results = isObject(inner) && isObject(inner.content_filter_result) ? inner.content_filter_result : {};
  return Object.entries(results).flatMap(([name, result]) =>
    isObject(result) && result.filtered ? name : [],
  );
}

/** One of Pydantic's, as Mistral and vLLM give them. Its `input` is left out: that can be the whole prompt. */
function complaintIn(complaint: Json): string {
  if (!isObject(complaint) || !complaint.msg) return toText(complaint);
  return [[complaint.loc].flat().join("."), toText(complaint.msg)].filter(Boolean).join(": ");
}

export function parsedOrText(text: string): Json {
  try {
    return /^\s*[{[]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}
