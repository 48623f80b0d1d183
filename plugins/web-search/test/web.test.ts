import type { RequestListener } from "node:http";
import { gzipSync } from "node:zlib";
import { toolCases } from "@graph/runtime/testing";
import { describe, expect, test } from "vitest";
import { pdfOf } from "../../files/test/support.ts";
import plugin, { openWeb, type WebConfig } from "../src/index.ts";
import { redirecting, sending, serve } from "./support.ts";

const allow_private = ["127.0.0.1"];
const json = (value: object): RequestListener => sending("application/json", JSON.stringify(value));

async function fetched(listener: RequestListener, config: WebConfig = {}, args: object = {}) {
  const { url } = await serve(listener);
  return openWeb({ allow_private, ...config }).fetch({ url, ...args });
}

test.each(toolCases)("conformance: $name", async (each) => {
  const [site, silent] = [await serve(json({ results: [] })), await serve(() => {})];
  await each.run(plugin, {
    config: { searxng: site.url, allow_private },
    calls: [
      { tool: "search", args: { query: "x" }, result: { results: [] } },
      { tool: "fetch", args: { url: site.url } },
    ],
    failing: [{ tool: "fetch", args: { url: "no url" } }],
    slow: [{ tool: "fetch", args: { url: silent.url } }],
  });
});

describe("fetch", () => {
  test("gives a page's content as text", async () => {
    const html = `<!doctype html><title>Tea &amp; cake</title><style>p{}</style><nav>Menu</nav>Cookie banner
      <main><h1>Brewing</h1><script>track()</script><p>Use <b>fresh</b>\r\n water. <a href="/more">More</a>
      <ul><li>One<li>Two</ul><table><tr><th>Tea<th>Minutes<tr><td>Green<td>2</table><pre>a\n  b</pre></main>`;
    expect(await fetched(sending("text/html", html))).toMatchObject({
      title: "Tea & cake",
      text: "# Brewing\n\nUse fresh water. More\n\n- One\n- Two\nTea | Minutes\nGreen | 2\n\na\n  b",
    });
    const { url, text } = await fetched(sending("text/html", html), {}, { links: true });
    expect(text).toContain(`More <${url}more>`);
  });

  test.each([
    ["a charset in the header", "text/html; charset=Shift_JIS", Buffer.from("93fa967b", "hex"), "日本"],
    [
      "one in the page",
      "text/html",
      Buffer.from('<meta charset="latin1"><p>\x80 caf\xe9', "latin1"),
      "€ café",
    ],
    ["none", "text/html", "<p>café", "café"],
    ["no type", "", "<!DOCTYPE html><head><title>T</title><p>Text", "Text"],
    ["plain text", "text/plain", "\ufeffa <b>\r\nc", "a <b>\nc"],
    ["a PDF", "application/octet-stream", pdfOf("Paper"), "Paper"],
    ["tags that are never closed", "text/html", `${"<blockquote><b>".repeat(499)}Deep`, "Deep"],
    ["a numbered list", "text/html", "<ol start=3><li>A<ul><li>B</ul><li>C</ol>", "3. A\n- B\n4. C"],
  ])("reads %s", async (_, type, body, text) => {
    expect((await fetched(sending(type, body))).text).toBe(text);
  });

  test("follows redirects, and goes on from an offset", async () => {
    const end = await serve(sending("text/plain", "a".repeat(100) + "b".repeat(50)));
    const moved = redirecting(`${end.url}/end#part`);
    expect(await fetched(moved, { max_chars: 100 })).toMatchObject({
      url: `${end.url}/end`,
      next_offset: 100,
    });
    expect((await fetched(moved, { max_chars: 100 }, { offset: 100 })).text).toBe("b".repeat(50));
  });

  test.each<[string, RequestListener, WebConfig?]>([
    ["status 404", sending("text/html", "Gone", 404)],
    ["more than 1000 deep", sending("text/html", "<div>".repeat(1e6))],
    ["only pages, text and PDFs", sending("image/png", "x")],
    ["redirected more than 10 times", redirecting("/again")],
    ["starts with http", redirecting("data:text/plain,x")],
    ["did not finish answering in 0.1 s", (_, response) => response.write("slow"), { timeout: 0.1 }],
    ["Cannot fetch from", (request) => request.destroy()],
    [
      "larger than max_bytes",
      (_, response) => response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("a".repeat(1e6))),
      { max_bytes: 10_000 },
    ],
  ])("fails with: %s", async (words, listener, config) => {
    await expect(fetched(listener, config)).rejects.toThrow(words);
  });
});

describe("search", () => {
  test("is on offer only with a server", () => {
    expect(plugin({}).tools.map(({ name }) => name)).toEqual(["fetch"]);
  });

  test("sends the query as text, and gives the first results", async () => {
    const results = [
      { title: "No address" },
      { url: "https://a.test/", title: "A", content: "About a", publishedDate: "2026-01-02T00:00:00" },
      { url: "https://b.test/", title: "B", publishedDate: null },
      { url: "https://c.test/", title: "C" },
    ];
    const { url, requests } = await serve(json({ results, unresponsive_engines: [["one", "timeout"]] }));
    const web = openWeb({ searxng: `${url}/searx/`, max_results: 2, language: "de" });
    expect((await web.search({ query: "ä&format=html #", time_range: "week", page: 2 })).results).toEqual([
      { url: "https://a.test/", title: "A", snippet: "About a", published: "2026-01-02T00:00:00" },
      { url: "https://b.test/", title: "B", snippet: "" },
    ]);
    expect(requests).toEqual([
      "/searx/search?q=%C3%A4%26format%3Dhtml+%23&format=json&pageno=2&time_range=week&language=de",
    ]);
  });

  test.each([
    ["search.formats", sending("text/html", "", 403)],
    ["limiter", sending("text/html", "", 429)],
    ["no list of results", sending("text/html", "<p>")],
    ["engines failed (one: CAPTCHA)", json({ results: [], unresponsive_engines: [["one", "CAPTCHA"]] })],
  ])("fails with: %s", async (words, listener) => {
    await expect(openWeb({ searxng: (await serve(listener)).url }).search({ query: "x" })).rejects.toThrow(
      words,
    );
  });
});
