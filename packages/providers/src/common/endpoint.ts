import { type Connection, type Provider, ProviderError } from "@graph/runtime";
import { describeAddress } from "./address.ts";

export interface ProviderOptions {
  /** What a graph writes before the slash in `provider/model`. */
  name?: string;
  /** A model's own `api_key_env` wins over this, and this over the environment. A model's own `base_url` never gets it. */
  apiKey?: string;
  /** A model's own `base_url` wins over this, and this over the environment. */
  baseUrl?: string;
  /** Sent with every request, except to a model's own `base_url`. */
  headers?: Readonly<Record<string, string>>;
  fetch?: typeof globalThis.fetch;
}

export const PROVIDER_OPTIONS: readonly string[] = ["name", "apiKey", "baseUrl", "headers", "fetch"];

/** Where a vendor's settings come from when neither the request nor the options give them. */
export interface Vendor {
  name: string;
  keyVariable?: string;
  defaultUrl?(): string | undefined;
  /** Where its SDK sends a key when it is given no address. */
  sdkUrl?: string;
}

/** Where one request goes, and what an error about it may and may not say. */
export interface Endpoint {
  name: string;
  baseUrl: string | undefined;
  apiKey: string | undefined;
  headers: ProviderOptions["headers"];
  /**
   * The graph file gave the address. It gets only the key that the same entry names, and none of the user's other
   * settings.
   */
  isFromGraph: boolean;
  /** The address for messages. Errors are recorded, so it holds nothing that may be a secret. */
  place: string;
  /** For messages. */
  model: string;
  maxTokens: number | undefined;
  /** The variable or option that supplies the key, for messages. */
  keySetting: string;
  secrets: string[];
}

/** As the vendors' SDKs read a variable: trimmed, and unset if empty. */
export function readEnv(name: string): string | undefined {
  return globalThis.process?.env[name]?.trim() || undefined;
}

/** What a provider says of itself. */
export function identityOf(
  { name, keyVariable, defaultUrl }: Vendor,
  options: ProviderOptions,
): Pick<Provider, "name" | "keyVariable" | "address"> {
  return {
    name: options.name ?? name,
    address: () => options.baseUrl ?? defaultUrl?.(),
    ...(options.apiKey === undefined && keyVariable && { keyVariable }),
  };
}

export function resolveEndpoint(
  vendor: Vendor,
  options: ProviderOptions,
  request: Connection & { maxTokens?: number },
): Endpoint {
  const name = options.name ?? vendor.name;
  const baseUrl = request.baseUrl ?? options.baseUrl ?? vendor.defaultUrl?.();
  const isFromGraph = request.baseUrl !== undefined;
  const own = isFromGraph
    ? {}
    : {
        apiKey: options.apiKey ?? (vendor.keyVariable && readEnv(vendor.keyVariable)),
        headers: options.headers,
      };
  // A key that was named but is empty stays empty: the vendor's own key may not be meant for this server.
  const apiKey = request.apiKey ?? own.apiKey;
  const address = baseUrl ?? (apiKey ? vendor.sdkUrl : undefined);
  const { place, hidden } = describeAddress(
    address === undefined ? undefined : checkedUrl(name, address),
    request.baseUrlTemplate,
  );
  return {
    name,
    baseUrl,
    apiKey,
    headers: own.headers,
    isFromGraph,
    place,
    model: request.model,
    maxTokens: request.maxTokens,
    keySetting: keySetting(vendor, options, request),
    secrets: [apiKey ?? "", ...Object.values(own.headers ?? {}), ...hidden],
  };
}

export function missingKey({ name, keySetting }: Endpoint): ProviderError {
  return new ProviderError("missing-key", `${name} needs an API key. Set ${keySetting}.`, { unbilled: true });
}

function keySetting(vendor: Vendor, options: ProviderOptions, request: Connection): string {
  if (request.baseUrl !== undefined && !request.apiKey)
    return "the model's api_key_env, since its base_url gets no other key";
  if (request.apiKey !== undefined) return "the variable that the model's api_key_env names";
  if (options.apiKey !== undefined) return "the provider's apiKey option";
  return vendor.keyVariable ?? "the model's api_key_env";
}

function checkedUrl(name: string, baseUrl: string): URL {
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new ProviderError(
    "bad-base-url",
    `The base URL of ${name} must start with http:// or https:// and hold no user name or password.`,
    { unbilled: true },
  );
}
