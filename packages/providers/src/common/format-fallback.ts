import type { Endpoint } from "./endpoint.ts";
import { requestError } from "./errors.ts";
import { failureOf } from "./failure.ts";
import { Fallback } from "./fallback.ts";

/** For servers and models that refuse schema-constrained output. */
export class FormatFallback extends Fallback {
  constructor() {
    super(mayBeAboutFormat);
  }
}

/** Servers word their refusals as they like, and a refused request is free, so any one is worth a second try. */
function mayBeAboutFormat(thrown: unknown, endpoint: Endpoint): boolean {
  const { code, unbilled } = requestError(thrown, endpoint);
  const namesFormat = /response_format|schema|grammar/i.test(failureOf(thrown)?.message ?? "");
  return unbilled && (code === "bad-request" || (code === "server-error" && namesFormat));
}
