import { describe, expect, test, vi } from "vitest";
import { addressGuard } from "../src/addresses.ts";
import { openWeb } from "../src/index.ts";
import { redirecting, sending, serve } from "./support.ts";

const REFUSED = { code: "private-address" };

// Every name and every spelling here leads to the test's own server, so a broken guard reaches nothing else.
describe("fetch", () => {
  const toLoopback = async (): Promise<string[]> => ["127.0.0.1"];
  const inner = () => serve(sending("text/plain", "inner"));

  test.each(["inner.test", "127.0.0.1", "2130706433", "0x7f.1", "0177.0.0.1", "[::ffff:127.0.0.1]"])(
    "sends nothing to %s",
    async (host) => {
      const { port, requests } = await inner();
      await expect(openWeb({}, toLoopback).fetch({ url: `http://${host}:${port}/` })).rejects.toMatchObject(
        REFUSED,
      );
      expect(requests).toEqual([]);
    },
  );

  test.each([[true], [["INNER.test"]], [["127.0.0.1"]], [["127.0.0.0/8"]]])(
    "is allowed by %j",
    async (allow_private) => {
      const { port } = await inner();
      const page = await openWeb({ allow_private }, toLoopback).fetch({ url: `http://inner.test:${port}/` });
      expect(page.text).toBe("inner");
    },
  );

  test.each(["inner.test", "127.0.0.1"])("follows no redirect to %s, and nor does a search", async (host) => {
    const { port, requests } = await inner();
    const outer = `http://outer.test:${(await serve(redirecting(`http://${host}:${port}/`))).port}/`;
    const web = openWeb({ allow_private: ["outer.test"], searxng: outer }, toLoopback);
    await expect(web.fetch({ url: outer })).rejects.toMatchObject(REFUSED);
    await expect(web.search({ query: "x" })).rejects.toMatchObject(REFUSED);
    expect(requests).toEqual([]);
  });

  test("connects to the address that it checked, with no second lookup", async () => {
    const resolve = vi.fn(toLoopback);
    const { port } = await inner();
    await openWeb({ allow_private: ["127.0.0.1"] }, resolve).fetch({ url: `http://inner.test:${port}/` });
    expect(resolve.mock.calls).toEqual([["inner.test"]]);
  });

  test("may not read from the search server just because search may", async () => {
    const { url } = await inner();
    await expect(openWeb({ searxng: url }, toLoopback).fetch({ url })).rejects.toMatchObject(REFUSED);
  });
});

// The guard alone only judges what the resolver says. It has no socket.
describe("a name's addresses", () => {
  const judge = (addresses: string[], allowed: string[] = []) =>
    addressGuard(allowed, async () => addresses)("name.test");

  test.each(
    `0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.0.1 172.31.0.1 192.168.0.1 198.18.0.1 224.0.0.1 240.0.0.1
     :: ::1 ::a00:1 ::ffff:a00:1 64:ff9b::a00:1 2002:a00:1:: fd00::1 fe80::1 fec0::1 ff02::1`.split(/\s+/),
  )("are private if one is %s", async (address) => {
    await expect(judge(["172.32.0.1", address])).rejects.toMatchObject(REFUSED);
  });

  test("pass if they are public, or in an allowed range", async () => {
    const addresses = ["172.32.0.1", "::ffff:ac20:1", "64:ff9b::ac20:1", "2a00::1", "10.1.2.3", "fd00::1"];
    expect(await judge(addresses, ["10.1.0.0/16", "fd00::/8"])).toEqual(addresses);
    await expect(judge(["10.2.0.1"], ["10.1.0.0/16", "other.test"])).rejects.toMatchObject(REFUSED);
  });

  test.each(["http://wiki.test", "wiki.test:8080", "*.test", "10.0.0.0/99"])(
    "cannot be allowed by %s",
    (entry) => {
      expect(() => openWeb({ allow_private: [entry] })).toThrow("Give no scheme or port");
    },
  );
});
