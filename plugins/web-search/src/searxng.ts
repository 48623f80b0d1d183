import { GraphError } from "@graph/runtime";
import { isList, isObject, type Json } from "@graph/spec/json";
import type { Download } from "./download.ts";

export interface SearchArgs {
  query: string;
  time_range?: "day" | "week" | "month" | "year";
  page?: number;
}

export interface SearchResults {
  results: { title: string; url: string; snippet: string; published?: string }[];
}

const ADVICE: Record<number, string> = {
  403: 'Add "json" to search.formats in its settings.yml.',
  404: "Check that the config gives the address of its front page.",
  429: "Its limiter allows few API requests: turn it off, or put this machine on its pass list.",
};

export function searchUrl(server: URL, { query, time_range, page }: SearchArgs, language?: string): URL {
  const url = new URL(server);
  url.pathname = url.pathname.replace(/(\/search)?\/?$/, "/search");
  const parameters = { q: query, format: "json", pageno: page, time_range, language };
  for (const [name, value] of Object.entries(parameters))
    if (value !== undefined) url.searchParams.set(name, String(value));
  return url;
}

export function resultsOf({ url, status, bytes }: Download, most: number): SearchResults {
  const failure = (problem: string): GraphError =>
    new GraphError("search-failed", `SearXNG at ${url.host} ${problem}`.trim());
  if (status !== 200) throw failure(`answered with status ${status}. ${ADVICE[status] ?? ""}`);
  const answer = parse(bytes);
  if (!isObject(answer) || !isList(answer.results)) throw failure(`sent no list of results. ${ADVICE[404]}`);

  const text = (value: Json | undefined): string => (typeof value === "string" ? value : "");
  const results = answer.results
    .filter(isObject)
    .filter((result) => text(result.url) !== "")
    .slice(0, most)
    .map(({ title, url, content, publishedDate }) => ({
      title: text(title),
      url: text(url),
      snippet: text(content),
      ...(text(publishedDate) && { published: text(publishedDate) }),
    }));
  // Otherwise a model would take a broken search for proof that there is nothing to find.
  const broken = isList(answer.unresponsive_engines) ? answer.unresponsive_engines : [];
  if (results.length > 0 || broken.length === 0) return { results };
  const reasons = broken.map((engine) => [engine].flat().slice(0, 2).join(": "));
  throw failure(`found nothing, and some of its engines failed (${reasons.join("; ")}).`);
}

function parse(bytes: Uint8Array): Json {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    return null;
  }
}
