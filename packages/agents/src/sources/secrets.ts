import { schemeOf } from "../config/sources.ts";

const URL_PARTS = /([a-z][a-z\d+]+:\/\/)(?:\S*@)?([^\s/?#"']*)([^\s"']*)/gi;
const SECRET_OPTION = /key|pass|token|secret|auth|header|cookie|streamid|playpath|conn|proxy/i;

/** Cuts each URL down to its scheme and host. A stream's key is often in the path. */
export const withBareUrls = (text: string): string =>
  text.replace(URL_PARTS, (_, scheme, host, rest) => `${scheme}${host}${/\w/.test(rest) ? "/…" : rest}`);

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export const passwordIn = (input: string): string | undefined => /:\/\/[^/:@]*:(.+)@/.exec(input)?.[1];

/** The pieces of an input that ffmpeg or a server may repeat by themselves, the longest first. */
export function secretsIn(
  input: string,
  options: readonly (readonly [string, unknown])[],
  variables: readonly string[],
): string[] {
  const [, user = "", rest = ""] = (schemeOf(input) && /:\/\/(?:(.*)@)?[^/?#]*(.*)/s.exec(input)) || [];
  const given = options.flatMap(([name, value]) => (SECRET_OPTION.test(name) ? String(value) : []));
  const pieces = [user, rest, ...given].flatMap((text) => [text, ...text.split(/[\s/?&=:;#@]+/)]);
  const all = [...variables, ...pieces, passwordIn(input) ?? ""].flatMap((text) => [text, decoded(text)]);
  return [...new Set(all)].filter((text) => /[^\s/]/.test(text)).sort((a, b) => b.length - a.length);
}

/** A short secret is hidden only where it is a whole word, or no message could be read. */
export function without(secrets: readonly string[], text: string): string {
  return secrets.reduce((rest, secret) => {
    const escaped = secret.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return rest.replace(
      new RegExp(secret.length < 6 ? `(?<![\\w.])${escaped}(?!\\w|\\.\\d)` : escaped, "g"),
      "…",
    );
  }, withBareUrls(text));
}
