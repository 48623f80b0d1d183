import { type Route, route } from "../http/route.ts";
import { about, anyValue, flag, open } from "../http/schema.ts";
import type { Parts } from "../parts.ts";
import { admitSignal } from "../tenants/steering.ts";

const KEY = "Idempotency-Key";

export function signalRoutes(parts: Parts): Route[] {
  return [
    route({
      method: "post",
      path: "/api/runs/{id}/signals/{name}",
      summary: "Send a signal to a run. One that comes early is kept",
      tenants: "own-run",
      headers: { [KEY]: "Of the signals with this name and key, the run gets only the first." },
      body: about(anyValue, "The signal's data."),
      gives: { json: open({ isRepeat: about(flag, "The run had this key already.") }, "isRepeat") },
      async handle({ param: id, name, body, request, caller }) {
        await admitSignal(parts, caller, id, name);
        return parts.runtime.send(id, name, body, { key: request.headers.get(KEY) ?? undefined });
      },
    }),
  ];
}
