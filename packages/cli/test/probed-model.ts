import type { Reply, Wire } from "../../providers/test/strict/protocol.ts";

export const refusal = (message: string, status = 400): Reply => ({
  http: { status, body: { error: { message } }, headers: { "retry-after": "0" } },
});

/** What a model with every feature says to a request of the probe, in any vendor's form. */
export function capable(body: Wire): Reply {
  const sent = JSON.stringify(body);
  const town = /The parcel is in \w+/.exec(sent)?.[0];
  if (town) return { text: town };
  if (body.tools) return { toolCalls: [{ name: "find_parcel", args: { parcel: "AB12" } }] };
  if (sent.includes("Rate this")) return { text: '{"mood":"happy","score":5}' };
  if (sent.includes("smallest")) return { text: "157", reasoning: "31 and twice 63." };
  const text = Array.from({ length: 40 }, (_, at) => at + 1).join(", ");
  const most = body.max_tokens ?? body.max_completion_tokens ?? body.max_output_tokens;
  if (!(most < 100)) return { text };
  const stop = body.input ? "max_output_tokens" : body.system ? "max_tokens" : "length";
  return { text: text.slice(0, most), stop };
}
