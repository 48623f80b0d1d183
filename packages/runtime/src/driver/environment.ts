import { GraphError, isList, isObject, type Json, mapValues, own, type Plan, seal } from "@graph/spec/plan";

export type Variables = Readonly<Record<string, string | undefined>>;

const REFERENCE = /\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;
/** The variables from which Graph and the libraries under it take credentials, whether or not a graph names them. */
const KEY_NAME = /_(API_KEY|AUTH_TOKEN|CLIENT_KEY_DATA)$|^(PGPASSWORD|GRAPH_(MCP_)?TOKEN|OTEL_\w+_HEADERS)$/;
/** A shorter value, such as a port or `true`, is no secret, and hiding it would mangle ordinary text. */
const SHORTEST_SECRET = 6;
/** Local servers need no key and their clients do, so their manuals suggest these. */
const PLACEHOLDERS = new Set(["ollama", "lm-studio", "not-needed", "no-key", "unused", "placeholder"]);
const WITH_PASSWORD = /:\/\/[^/]*:.*@|[?&]password=/;
const CREDENTIAL_NAME = /KEY|TOKEN|SECRET|PASSW/i;

function mapStrings(value: Json, change: (text: string) => string): Json {
  if (typeof value === "string") return change(value);
  if (isList(value)) return value.map((item) => mapStrings(item, change));
  return isObject(value) ? mapValues(value, (field) => mapStrings(field, change)) : value;
}

/** The environment variables that a graph's `models` and `tools` read. */
export function variablesRead({ models, tools }: Pick<Plan, "models" | "tools">): string[] {
  const referenced = Array.from(
    JSON.stringify([models, tools]).matchAll(REFERENCE),
    ([, name]) => name as string,
  );
  return [...referenced, ...Object.values(models).flatMap(({ apiKeyEnv }) => apiKeyEnv ?? [])];
}

/** Those of them that hold a credential, going by their use or their name. */
export function credentialsRead(plan: Pick<Plan, "models" | "tools">): string[] {
  const keys = Object.values(plan.models).map(({ apiKeyEnv }) => apiKeyEnv);
  return variablesRead(plan).filter((name) => keys.includes(name) || CREDENTIAL_NAME.test(name));
}

function someText(value: Json, test: (text: string) => boolean): boolean {
  if (typeof value === "string") return test(value);
  if (isList(value)) {
    for (const item of value) if (someText(item, test)) return true;
  } else if (isObject(value)) {
    for (const key in value) if (test(key) || someText(value[key] ?? null, test)) return true;
  }
  return false;
}

/** The process's environment. Listing it takes as long as twenty nodes do, so that is done once, if at all. */
export class Inherited {
  readonly variables: Variables;
  #keyNames: string[] | undefined;

  constructor(variables: Variables) {
    this.variables = variables;
  }

  get isListed(): boolean {
    return this.#keyNames !== undefined;
  }

  get keyNames(): readonly string[] {
    this.#keyNames ??= keyNamesOf(this.variables);
    return this.#keyNames;
  }
}

const keyNamesOf = (variables: Variables): string[] =>
  Object.keys(variables).filter(
    (name) => KEY_NAME.test(name) || (name === "GRAPH_STORE" && WITH_PASSWORD.test(variables[name] ?? "")),
  );

interface Secrets {
  pattern: RegExp;
  /** By each spelling of the value. */
  names: Map<string, string>;
}

/** Gives a run its environment variables, and keeps their values out of what it records. */
export class Environment {
  readonly #read: readonly string[];
  readonly #inherited: Inherited;
  readonly #given: Variables;
  #variables: Variables | undefined;
  #secrets: Secrets | null | undefined;

  constructor(read: readonly string[], inherited: Inherited, given: Variables = {}) {
    this.#read = read;
    this.#inherited = inherited;
    this.#given = given;
  }

  /** Copying the process's environment is slow, and most runs never need it. */
  get variables(): Variables {
    this.#variables ??= { ...this.#inherited.variables, ...this.#given };
    return this.#variables;
  }

  /** Not from the copy: on Windows only the process's own environment finds `Path` under `PATH`. */
  #get(name: string): string | undefined {
    return own(Object.hasOwn(this.#given, name) ? this.#given : this.#inherited.variables, name);
  }

  require(name: string): string {
    const value = this.#get(name);
    if (value !== undefined) return value;
    throw new GraphError(
      "missing-env",
      `The environment variable ${name} is not set. Set it, or add it to .env.`,
    );
  }

  expand<T extends Json | undefined>(value: T): T {
    if (value === undefined) return value;
    const read = (_: string, name: string, fallback?: string): string =>
      fallback === undefined ? this.require(name) : this.#get(name) || fallback;
    return mapStrings(value, (text) => text.replace(REFERENCE, read)) as T;
  }

  /** Puts `${NAME}` wherever a secret's value stands. */
  redact<T>(value: T): T {
    if (this.#secrets === null || !someText(value as Json, this.#holdsSecret)) return value;
    const { pattern, names } = this.#secrets as Secrets;
    const hide = (text: string): string => text.replace(pattern, (secret) => `\${${names.get(secret)}}`);
    const redacted = (part: Json): Json => {
      if (typeof part === "string") return hide(part);
      if (isList(part)) return part.map(redacted);
      return isObject(part)
        ? Object.fromEntries(Object.entries(part).map(([key, field]) => [hide(key), redacted(field)]))
        : part;
    };
    return seal(redacted(value as Json), "The value") as T;
  }

  readonly #holdsSecret = (text: string): boolean => {
    if (text.length < SHORTEST_SECRET) return false;
    if (this.#secrets === undefined) this.#secrets = this.#findSecrets();
    return this.#secrets !== null && text.search(this.#secrets.pattern) >= 0;
  };

  #findSecrets(): Secrets | null {
    const names = new Map<string, string>();
    for (const name of [...this.#inherited.keyNames, ...keyNamesOf(this.#given), ...this.#read]) {
      const value = this.#get(name);
      if (typeof value !== "string" || value.length < SHORTEST_SECRET || PLACEHOLDERS.has(value)) continue;
      // Errors quote values inside JSON and URLs.
      for (const spelling of [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)])
        names.set(spelling, name);
    }
    if (names.size === 0) return null;
    const longestFirst = [...names.keys()].sort((a, b) => b.length - a.length);
    return {
      pattern: new RegExp(
        longestFirst.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"),
        "g",
      ),
      names,
    };
  }
}
