import { chmodSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { openaiServer } from "@graph/server/openai";
import { expect, onTestFinished, test, vi } from "vitest";
import { APPROVAL, folder, graphOf, heldModel, serve, write } from "./support.ts";

const FILES = { "a.graph.json": APPROVAL };
const KEPT = ".graph/server.token";

const get = (url: string, token?: string): Promise<Response> =>
  fetch(url, { headers: token ? { authorization: `Bearer ${token}` } : {} });
const modeOf = (...path: string[]): number => statSync(join(...path)).mode & 0o777;

test("a listener that is given no token makes one, keeps it privately, and has it after a restart", async () => {
  const { dir, server } = await serve(FILES);
  const { url, token, tokenFile } = await server.listen();
  expect([token, tokenFile]).toEqual([expect.stringMatching(/^[\da-f]{64}$/), join(dir, KEPT)]);
  expect(readFileSync(join(dir, KEPT), "utf8")).toBe(`${token}\n`);
  expect([modeOf(dir, ".graph"), modeOf(dir, KEPT)]).toEqual([0o700, 0o600]);
  expect(readdirSync(join(dir, ".graph")).sort()).toEqual([".gitignore", "server.token"]);

  const refused = await get(`${url}api/runs`);
  expect([refused.status, (await refused.json()).detail]).toEqual([401, expect.stringContaining(KEPT)]);
  expect((await get(`${url}api/runs`, token)).status).toBe(200);
  await server.close();
  expect((await (await serve(dir)).server.listen()).token).toBe(token);
  expect((await (await serve(FILES)).server.listen()).token).not.toBe(token);
});

test("the OpenAI endpoint alone has a token of its own", async () => {
  const { dir, server } = await serve(FILES);
  const alone = openaiServer({ list: async () => [], reply: async () => undefined }, { dir });
  onTestFinished(() => alone.close());
  const [{ url, token }, other] = [await alone.listen(), await server.listen()];
  const replies = await Promise.all(
    [token, other.token, undefined].map((sent) => get(`${url}v1/models`, sent)),
  );
  expect(replies.map(({ status }) => status)).toEqual([200, 401, 401]);
});

test("a token that is given, or turned off, leaves no file", async () => {
  const [given, none] = [await serve(FILES, { token: "s3cret" }), await serve(FILES, { token: false })];
  expect((await given.server.listen()).token).toBe("s3cret");
  expect((await get(`${(await none.server.listen()).url}api/runs`)).status).toBe(200);
  expect([given, none].map(({ dir }) => existsSync(join(dir, ".graph")))).toEqual([false, false]);
});

test("a token is turned off on loopback alone, and never by a slip", async () => {
  const [open, proxied] = [
    await serve(FILES, { token: false }),
    await serve(FILES, { token: false, allowedHosts: ["graphs.test"] }),
  ];
  await expect(open.server.listen({ host: "0.0.0.0" })).rejects.toThrow("needs a token");
  await expect(proxied.server.listen()).rejects.toThrow("needs a token");
  await expect(open.server.listen({ token: "s3cret" } as object)).rejects.toThrow('no option "token"');
  await expect(serve(FILES, { tokn: "s3cret" } as object)).rejects.toThrow('Did you mean "token"?');
  await expect(serve(FILES, { token: "" })).rejects.toThrow("A token must be");
});

test("a token file that a person saved is read, and made private", async () => {
  const { dir, server } = await serve({ ...FILES, [KEPT]: "\uFEFFmine\r\n" });
  chmodSync(join(dir, ".graph"), 0o755);
  chmodSync(join(dir, KEPT), 0o644);
  expect((await server.listen()).token).toBe("mine");
  expect([modeOf(dir, ".graph"), modeOf(dir, KEPT)]).toEqual([0o700, 0o600]);
});

test.each<[string, (dir: string) => void, string]>([
  ["empty", (dir) => write(dir, { [KEPT]: "\n" }), "Delete it"],
  ["a folder", (dir) => write(dir, { [`${KEPT}/x`]: "" }), "not a plain file"],
  ["under a file", (dir) => write(dir, { ".graph": "" }), "Cannot keep a token"],
  [
    "a link to a served file",
    (dir) => {
      write(dir, { ".graph/x": "", "notes.txt": "word" });
      symlinkSync("../notes.txt", join(dir, KEPT));
    },
    "not a plain file",
  ],
])("it does not listen if the token file is %s", async (_, spoil, words) => {
  const { dir, server } = await serve(FILES);
  spoil(dir);
  await expect(server.listen()).rejects.toThrow(words);
});

test.each([false, true])("no route gives the token file, with allowCode %s", async (allowCode) => {
  const agent = (rest: object): object =>
    graphOf({ say: { type: "agent", model: "test/any", ...rest } }, { input: { text: "string" } });
  const dir = folder({
    "prompt.graph.json": agent({ prompt_file: KEPT }),
    "attach.graph.json": agent({ prompt: "Read.", attach: [KEPT] }),
    "image.graph.json": agent({ prompt: "Look.", attach: ["link.png"] }),
  });
  const { providers, release } = heldModel();
  release();
  const { server, send } = await serve(dir, { allowCode, page: dir, runtime: { providers } });
  const { token = "" } = await server.listen();
  for (const link of ["link.txt", "link.png", "link.graph.yaml"]) symlinkSync(KEPT, join(dir, link));
  symlinkSync(".graph", join(dir, "shown"));

  const replies = [await send("GET api/files/prompt.graph.json"), await send("GET api/files")];
  expect(JSON.stringify(replies[0]?.body)).toContain("holds a server's token");
  for (const path of [KEPT, "link.txt", "link.graph.yaml", "shown/server.token"]) {
    const text = JSON.stringify(agent({ prompt_file: path }));
    replies.push(await send(`GET ${path}`), await send(`GET api/files/${path}`));
    replies.push(await send("POST api/validate", { text }), await send("POST api/validate", { path }));
  }
  for (const { body } of replies) expect(JSON.stringify(body)).not.toContain(token);
  for (const path of ["attach.graph.json", "image.graph.json"]) {
    const { body } = await send("POST api/runs", { path, input: "x" });
    expect(body.error.message).toContain("holds a server's token");
  }
});

test("a sign-in link gives the token once, and not after ten minutes", async () => {
  const { server } = await serve(FILES, { page: folder({ "index.html": "" }) });
  const { url, token, signInUrl } = await server.listen();
  const trade = async (link: string): Promise<unknown> => {
    const body = JSON.stringify({ code: link.replace(`${url}#code=`, "") });
    const response = await fetch(`${url}api/sign-in`, { method: "POST", body });
    expect(response.headers.has("set-cookie")).toBe(false);
    return (await response.json()).token ?? response.status;
  };
  const [first, second] = [signInUrl(), signInUrl()];
  expect(first).not.toContain(token);
  expect([await trade(""), await trade(first), await trade(first)]).toEqual([401, token, 401]);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 601_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect(await trade(second)).toBe(401);
});
