import type { Tool } from "@graph/runtime";
import { openWeb, type WebConfig } from "./web.ts";

export type { Resolver } from "./addresses.ts";
export { type Page, readHtml } from "./page.ts";
export type { SearchResults } from "./searxng.ts";
export { openWeb, type Web, type WebConfig } from "./web.ts";

export default function webSearch(config: WebConfig = {}): { apiVersion: 1; tools: Tool[] } {
  const web = openWeb(config);
  const search: Tool = {
    name: "search",
    description: "Searches the web, and gives the title, URL and a snippet of each result.",
    input: {
      type: "object",
      properties: {
        query: { type: "string", minLength: 1 },
        time_range: {
          type: "string",
          enum: ["day", "week", "month", "year"],
          description: "Only results this recent.",
        },
        page: { type: "integer", minimum: 1 },
      },
      required: ["query"],
      additionalProperties: false,
    },
    run: (args, { signal }) => web.search(args, signal),
  };
  const fetch: Tool = {
    name: "fetch",
    description:
      "Reads a web page or a PDF as text. If the result has next_offset, pass it as offset to read on.",
    input: {
      type: "object",
      properties: {
        url: { type: "string" },
        offset: { type: "integer", minimum: 0 },
        links: { type: "boolean", description: "Whether to give the URL after each link." },
      },
      required: ["url"],
      additionalProperties: false,
    },
    run: (args, { signal }) => web.fetch(args, signal),
  };
  return { apiVersion: 1, tools: config.searxng === undefined ? [fetch] : [search, fetch] };
}
