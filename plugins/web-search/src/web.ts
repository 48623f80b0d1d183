import { type Excerpt, excerpt } from "@graph/plugin-files";
import { checkConfig, GraphError } from "@graph/runtime";
import { addressGuard, type Resolver } from "./addresses.ts";
import { download, webAddress } from "./download.ts";
import { type Page, pageOf } from "./page.ts";
import { resultsOf, type SearchArgs, type SearchResults, searchUrl } from "./searxng.ts";

export interface WebConfig {
  /** The address of a SearXNG server. Without it there is no search. */
  searxng?: string;
  /** The language of results, such as `de`. Default: the server's. */
  language?: string;
  /** Host names, addresses and ranges on private networks that may be fetched, or true for all. */
  allow_private?: boolean | string[];
  /** Default 8. */
  max_results?: number;
  /** The most text that one fetch gives. Default 20,000. */
  max_chars?: number;
  /** The largest page, unpacked. Default 10,000,000. */
  max_bytes?: number;
  /** Seconds for one search or fetch, redirects included. Default 30. */
  timeout?: number;
}

export interface Web {
  search(args: SearchArgs, signal?: AbortSignal): Promise<SearchResults>;
  /** As much of a page as `max_chars` allows. */
  fetch(
    args: { url: string; offset?: number; links?: boolean },
    signal?: AbortSignal,
  ): Promise<Page & Excerpt>;
  /** The whole of a page. */
  page(args: { url: string; links?: boolean }, signal?: AbortSignal): Promise<Page>;
}

type Settings = WebConfig & Required<Omit<WebConfig, "searxng" | "language">>;

/** `resolve` takes the place of the system's name lookup. */
export function openWeb(config: WebConfig = {}, resolve?: Resolver): Web {
  const settings = checkConfig<Settings>("web-search", config, {
    searxng: { type: "string" },
    language: { type: "string" },
    allow_private: { type: ["boolean", "array"], items: { type: "string" }, default: false },
    max_results: { type: "integer", minimum: 1, default: 8 },
    max_chars: { type: "integer", minimum: 100, default: 20_000 },
    max_bytes: { type: "integer", minimum: 1, default: 10_000_000 },
    timeout: { type: "number", exclusiveMinimum: 0, maximum: 86_400, default: 30 },
  });
  const limits = { timeoutSeconds: settings.timeout, maxBytes: settings.max_bytes };
  const guard = addressGuard(settings.allow_private, resolve);
  const server = settings.searxng === undefined ? undefined : webAddress(settings.searxng);

  const page: Web["page"] = async ({ url, links = false }, signal) => {
    const accept = "text/html, text/*;q=0.9, application/pdf;q=0.9, */*;q=0.5";
    return pageOf(await download(webAddress(url), { ...limits, guard, accept, signal }), links);
  };

  return {
    page,
    async fetch(args, signal) {
      const whole = await page(args, signal);
      return { ...whole, ...excerpt(whole.text, args.offset ?? 0, settings.max_chars) };
    },
    async search(args, signal) {
      if (!server)
        throw new GraphError("invalid-config", 'To search, set "searxng" to the address of a server.');
      // The graph's author chose this host. A query can still make it redirect ("!!g"), and then the guard applies.
      const trusting = addressGuard(true, resolve);
      const answer = await download(searchUrl(server, args, settings.language), {
        ...limits,
        guard: (host) => (host === server.hostname ? trusting : guard)(host),
        accept: "application/json",
        signal,
      });
      return resultsOf(answer, settings.max_results);
    },
  };
}
