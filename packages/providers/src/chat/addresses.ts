import { readEnv } from "../common/endpoint.ts";

/** Turns the base URL that a user gave, which has no slash at the end of its path, into the one above `/chat/completions`. */
export type Locate = (url: Address, model: string, isFromGraph: boolean) => Address;

export interface Address {
  origin: string;
  path: string;
  query: Record<string, string>;
}

export function addressOf(baseUrl: string): Address {
  const { origin, pathname, searchParams } = new URL(baseUrl);
  // Vendors' consoles show the whole address of a request.
  const path = pathname.replace(/\/+$/, "").replace(/\/chat\/completions$/, "");
  return { origin, path, query: Object.fromEntries(searchParams) };
}

export function firstEnv(...names: string[]): string | undefined {
  return names.map(readEnv).find(Boolean);
}

/** The API is always at this path below the base URL. */
export function below(apiPath: string): Locate {
  return (url) => (url.path.endsWith(apiPath) ? url : { ...url, path: url.path + apiPath });
}

/** Completes the vendor's own path, and leaves a gateway's as it is. */
export function completing(apiPath: string): Locate {
  return (url) => (apiPath.startsWith(`${url.path}/`) ? { ...url, path: apiPath } : url);
}

const LAST_DATED_VERSION = "2024-10-21";

/** Azure's v1 API has one address for all deployments. A dated version has one for each. */
export const locateAzure: Locate = (url, model, isFromGraph) => {
  const [, root = "", api = ""] =
    /^(.*?)(\/openai(?:\/deployments\/.*)?|(?:\/openai)?\/v1)?$/.exec(url.path) ?? [];
  if (api.endsWith("/v1")) return url;
  const usual = isFromGraph
    ? undefined
    : firstEnv("AZURE_OPENAI_API_VERSION", "AZURE_API_VERSION", "OPENAI_API_VERSION");
  const version = url.query["api-version"] ?? usual;
  // A variable's deployment is for no model in particular, so only a model's own base_url can name another.
  if (isFromGraph && api.includes("/deployments/"))
    return { ...url, query: { "api-version": LAST_DATED_VERSION, ...url.query } };
  if (!version || !/^\d/.test(version)) return { ...url, path: `${root}/openai/v1` };
  const path = `${root}/openai/deployments/${encodeURIComponent(model)}`;
  return { ...url, path, query: { ...url.query, "api-version": version } };
};

/** OLLAMA_HOST may leave out the scheme, the host or the port. Only without a scheme is the port 11434. */
export function ollamaHostUrl(setting: string): string {
  if (setting.includes("://")) return setting;
  const [, host, port = ":11434", path = ""] = /^(\[.*\]|[^:/]*)(:\d+)?(\/.*)?$/.exec(setting) ?? [];
  if (host === undefined) return `http://[${setting}]:11434`;
  // The server shares this variable, and to it 0.0.0.0 means every interface.
  return `http://${host === "" || host === "0.0.0.0" ? "127.0.0.1" : host}${port}${path}`;
}
