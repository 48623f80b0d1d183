// Source: platform.claude.com/docs, build-with-claude/prompt-caching.
import { CLAUDES } from "./claude-models.ts";
import { type Books, must, type Wire } from "./protocol.ts";

const LOOKBACK = 20;
const SHORTEST_CACHED = 1024;

/** The prompt's blocks in the order in which they are cached, each with its mark apart. */
export function promptBlocks(body: Wire): { text: string; ttl: string | undefined }[] {
  const blocksOf = (content: Wire): Wire[] =>
    typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);
  const said = body.messages.flatMap(({ role, content }: Wire) =>
    blocksOf(content).map((block) => ({ role, ...block })),
  );
  return [...(body.tools ?? []), ...blocksOf(body.system), ...said].map(({ cache_control, ...block }) => ({
    text: JSON.stringify(block),
    ttl: cache_control ? (cache_control.ttl ?? "5m") : undefined,
  }));
}

function marksOf(body: Wire): { at: number; ttl: string }[] {
  const blocks = promptBlocks(body);
  const marks = blocks.flatMap(({ ttl }, at) => (ttl ? { at, ttl } : []));
  return body.cache_control
    ? [...marks, { at: blocks.length - 1, ttl: body.cache_control.ttl ?? "5m" }]
    : marks;
}

export function checkCacheMarks(body: Wire): void {
  const ttls = marksOf(body).map(({ ttl }) => ttl);
  must(ttls.length <= 4, "A maximum of 4 blocks with cache_control may be provided");
  must(!/5m.*1h/.test(ttls.join()), "A ttl='1h' cache_control block must not come after a ttl='5m' one");
}

/** Reads and writes the cache, at four characters a token, and enters the call in the books. */
export function billedUsage(body: Wire, output: number, books: Books): Wire {
  const blocks = promptBlocks(body).map(({ text }) => text);
  const tokensTo = (at: number): number => Math.ceil(blocks.slice(0, at + 1).join("").length / 4);
  const firstMessage = promptBlocks({ ...body, messages: [] }).length;
  const keyOf = (at: number): string =>
    JSON.stringify([
      body.model,
      blocks.slice(0, at + 1),
      at >= firstMessage && [body.tool_choice, body.thinking],
    ]);
  const marks = marksOf(body).filter(({ at }) => tokensTo(at) >= SHORTEST_CACHED);
  const searched = marks.flatMap(({ at }) =>
    Array.from({ length: Math.min(LOOKBACK, at + 1) }, (_, back) => at - back),
  );
  const read = Math.max(0, ...searched.filter((at) => books.cached.has(keyOf(at))).map(tokensTo));
  const writtenBy = (some: typeof marks): number =>
    Math.max(read, ...some.map(({ at }) => tokensTo(at))) - read;
  const [written, long] = [writtenBy(marks), writtenBy(marks.filter(({ ttl }) => ttl === "1h"))];
  for (const { at } of marks) books.cached.add(keyOf(at));

  const plain = tokensTo(blocks.length) - read - written;
  const [inputPrice = 0, outputPrice = 0, readPart = 0] = CLAUDES[body.model]?.price ?? [];
  const input = plain + read * readPart + (written - long) * 1.25 + long * 2;
  books.bill += (input * inputPrice + output * outputPrice) / 1e6;
  return {
    input_tokens: plain,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: written,
    cache_creation: { ephemeral_5m_input_tokens: written - long, ephemeral_1h_input_tokens: long },
    service_tier: "standard",
  };
}
