import { checkOptions } from "@graph/spec/errors";
import { SITE_OPTIONS, type Site, type SiteOptions, siteOf } from "../http/site.ts";
import { openaiRoutes } from "./routes.ts";
import type { ModelSource } from "./source.ts";

export type { Site, SiteOptions } from "../http/site.ts";
export type * from "./source.ts";

/** `/v1/models` and `/v1/chat/completions` for any source of replies, behind the same guards as a folder of graphs. */
export function openaiServer(source: ModelSource, options: SiteOptions = {}): Site {
  checkOptions("openaiServer()", options, SITE_OPTIONS);
  return siteOf(
    "openai",
    openaiRoutes(() => source),
    options,
  );
}
