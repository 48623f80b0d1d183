import { isList, isObject, type Json } from "@graph/spec/json";
import type { Plan } from "@graph/spec/plan";

export type Variables = Readonly<Record<string, string | undefined>>;

/** `${NAME}` or `${NAME:-default}` in a graph. */
export const REFERENCE: RegExp = /\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

const USUAL_NAME =
  /(^|_)((API|ACCESS|SECRET|PRIVATE)?KEY|[A-Z]*(TOKEN|SECRETS?|PASSWORD|PASSWD)|(SSH|DB)?PASS(PHRASE)?|PAT|CREDENTIALS?|API_KEYS)(_|$)|_(PWD|AUTH|WEBHOOK(_URL)?)$|^OTEL_\w+_HEADERS$/i;
/** A graph that reads a variable has shown that it matters, so less will do. */
const LIKELY_NAME = /KEY|TOKEN(?!S|IZ)|SECRET|PASSW/i;
/** These say where a credential is or what it is like, or are keys of another kind. */
const OTHER_MEANING =
  /(?<!WEBHOOK)_(FILE|PATH|DIR|URL|URI|ENDPOINT|HOST|ID|ARN|NAME|TYPE|ENV|VAR|HEADER|PREFIX|REGION|LIMIT|BUDGET|COUNT|LENGTH|TTL|LIFETIME|EXPIRY|EXPIRES(_AT|_IN)?|ALGORITHM|SYMBOL|ADDRESS|MODE|STORE|BACKEND)$|(^|_)(PUBLIC|PUBLISHABLE|SORT|PARTITION|FOREIGN|CACHE|PROJECT|ISSUE|OBJECT|S3|IDEMPOTENCY|ROUTING|GPG|CONFIG)_KEY(_|$)|(^|_)M(AX|IN)_|_APPLICATION_CREDENTIALS$/i;
const CREDENTIAL_FIELD = /^(proxy-)?authorization$|^cookie$|api[-_]?key$|token$|secret$|password$/i;
/** Where a value has a password. Each pattern's group is the password. */
const PASSWORD_PLACES = [
  // Digits and a slash after the colon are a port and a path.
  /:\/\/[^\s/:@]*:(?!\d+\/)([^\s@]*(?:@[^\s/@]*)*)@/,
  // A token in place of a URL's user.
  /:\/\/([\w-]{20,})@/,
  /^[^\s:]+:(\S+)@(?:tcp|unix)\(/,
  /(?:^|[?&; ])(?:password|pwd|accountkey)=([^&;\s]+)/i,
];

/** A shorter value, such as a port or `true`, is no secret, and hiding it would mangle ordinary text. */
export const SHORTEST_SECRET = 6;
/** What manuals and examples suggest, where a server needs no real key. These are no secret, and are common in other text. */
const PLACEHOLDERS = new Set(
  `ollama lm-studio not-needed no-key unused placeholder enabled disabled password passwd secret changeme example default
  postgres postgresql mariadb mongodb rabbitmq elastic keycloak grafana wordpress minioadmin docker django laravel testing
  development database 123456 12345678`.split(/\s+/),
);

const mayBeSecret = (text: string): boolean =>
  text.length >= SHORTEST_SECRET && !PLACEHOLDERS.has(text.toLowerCase());

export interface Credential {
  name: string;
  value: string;
  /** The secret is the password in the value, and not all of it. */
  isPassword: boolean;
}

export function passwordIn(value: string): string | undefined {
  return PASSWORD_PLACES.map((place) => place.exec(value)?.[1]).find(Boolean);
}

export const hasUsualName = (name: string): boolean => USUAL_NAME.test(name) && !OTHER_MEANING.test(name);

/** The credentials that a variable holds. `isDeclared` says that a graph uses it as one. */
export function credentialsIn(name: string, value: unknown, isDeclared: boolean = false): Credential[] {
  if (typeof value !== "string" || !mayBeSecret(value)) return [];
  const password = passwordIn(value);
  // A password that is short or common, or is also the user's or the database's name, is an ordinary word anywhere else.
  const standsAlone = password !== undefined && mayBeSecret(password) && value.split(password).length === 2;
  const isWhole = isDeclared || hasUsualName(name) || (password !== undefined && !standsAlone);
  return [
    ...(isWhole ? [{ name, value, isPassword: false }] : []),
    ...(standsAlone ? [{ name, value, isPassword: true }] : []),
  ];
}

function namesIn(value: Json, isCredential: boolean): string[] {
  if (isList(value)) return value.flatMap((item) => namesIn(item, isCredential));
  if (isObject(value))
    return Object.entries(value).flatMap(([key, field]) =>
      namesIn(field ?? null, CREDENTIAL_FIELD.test(key)),
    );
  if (typeof value !== "string") return [];
  return Array.from(value.matchAll(REFERENCE), ([, name]) => name as string).filter(
    (name) => isCredential || (LIKELY_NAME.test(name) && !OTHER_MEANING.test(name)),
  );
}

/** The variables that a graph's `models` and `tools` read credentials from, going by their use or their name. */
export function credentialsDeclared({ models, tools }: Pick<Plan, "models" | "tools">): string[] {
  const keys = Object.values(models).flatMap(({ apiKeyEnv }) => apiKeyEnv ?? []);
  return [...keys, ...namesIn([models, tools] as unknown as Json, false)];
}
