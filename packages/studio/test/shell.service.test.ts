import { existsSync, readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openPage, openStudio, serveStudio } from "./harness.ts";
import { HELD_GRAPH, heldProvider } from "./held-provider.ts";
import { button, region, see, seeStatus, startRun } from "./steps.ts";

const NAMED =
  "\uFEFF# Mine\r\ngraph: 1\r\nname: first # kept\r\nnodes:\r\n  a: { type: output, value: Hi }\r\n";

test("the library duplicates, deletes and makes graphs, and never writes over one", async () => {
  const files = {
    "my flows/première.graph.yaml": NAMED,
    "broken.graph.yaml": "graph: 1\nnodes: { a: { type: outptu } }\n",
  };
  const { page, dir, checkAccessibility } = await openStudio({ files });
  const [card, dialog] = [
    (path: string) => page.getByRole("listitem", { name: path }),
    page.getByRole("dialog"),
  ];
  await see(card("broken.graph.yaml"), "1 error");
  await checkAccessibility();

  await button(card("my flows/première.graph.yaml"), "Duplicate").click();
  await dialog.getByLabel("Name").fill("première");
  await button(dialog, "Duplicate").click();
  await see(dialog, "is taken");
  await checkAccessibility();
  await dialog.getByLabel("Name").fill("second");
  await button(dialog, "Duplicate").click();
  await card("my flows/second.graph.yaml").waitFor();
  expect(readFileSync(join(dir, "my flows", "second.graph.yaml"), "utf8")).toBe(
    NAMED.replace("first", "second"),
  );

  await button(card("my flows/second.graph.yaml"), "Delete").click();
  await button(dialog, "Delete").click();
  await card("my flows/second.graph.yaml").waitFor({ state: "detached" });
  expect(existsSync(join(dir, "my flows", "second.graph.yaml"))).toBe(false);

  await card("broken.graph.yaml").getByRole("link", { name: "Run" }).click();
  await see(page, "not a type of node");
  await page.goBack();
  await button(page, "New graph").click();
  await dialog.getByLabel("Name").fill("third one");
  await button(dialog, "Create").click();
  await page.getByRole("navigation", { name: "View" }).getByRole("link", { name: "Run" }).click();
  await startRun(page, { question: "Why?" }, "Dry");
  await seeStatus(page, "Succeeded");
});

test("a token is asked for, or taken from the link and kept out of the address", async () => {
  const { url } = await serveStudio({ files: { "a.graph.yaml": NAMED }, token: "s3cret+/=" });
  const { page, checkAccessibility, expectConsoleError } = await openPage(url);
  expectConsoleError(/401/);
  await page.getByLabel("Token").fill("wrong");
  await button(page, "Sign in").click();
  await see(page, "not this server's token");
  await checkAccessibility();
  await page.getByLabel("Token").fill("s3cret+/=");
  await button(page, "Sign in").click();
  await see(page, "a.graph.yaml");

  const linked = await openPage(`${url}#token=${encodeURIComponent("s3cret+/=")}`);
  await see(linked.page, "a.graph.yaml");
  expect(linked.page.url()).not.toContain("s3cret");
  await linked.page.reload();
  await see(linked.page, "a.graph.yaml");
});

test("a link signs in once, for reloads and new tabs too, and the token goes only in its header", async () => {
  const { url, token = "", signInUrl } = await serveStudio({ files: { "a.graph.yaml": NAMED } });
  const link = signInUrl();
  const { page } = await openPage(link);
  await see(page, "a.graph.yaml");
  expect(page.url()).toBe(`${url}#/`);
  const asked = page.waitForRequest(/api\/files/);
  await page.reload();
  const { authorization, ...others } = await (await asked).allHeaders();
  expect(authorization).toBe(`Bearer ${token}`);
  expect(JSON.stringify(others)).not.toContain(token);
  await see(page, "a.graph.yaml");

  const tab = await page.context().newPage();
  await tab.goto(url);
  await see(tab, "a.graph.yaml");
  expect(JSON.stringify(await page.context().storageState())).not.toContain(token);
  expect(await page.context().cookies()).toEqual([]);

  const late = await openPage(link);
  late.expectConsoleError(/401/);
  await see(late.page, ".graph/server.token");
});

test("under a proxy's prefix and in a narrow window, a dropped stream is resumed with nothing twice", async () => {
  const { provider, release } = heldProvider("One", " two");
  const { url } = await serveStudio({
    files: { "a.graph.yaml": HELD_GRAPH },
    providers: [provider],
    token: false,
  });
  const resumedAt: unknown[] = [];
  const proxy = createServer((incoming, outgoing) => {
    const [, path] = /^\/tools\/studio\/(.*)/.exec(incoming.url ?? "") ?? [];
    if (path === undefined) return void outgoing.writeHead(404).end();
    if (path.includes("/events")) resumedAt.push(incoming.headers["last-event-id"]);
    const { host: _host, origin: _origin, ...headers } = incoming.headers;
    const onward = request(url + path, { method: incoming.method, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode ?? 502, reply.headers)),
    );
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
    outgoing.on("close", () => onward.destroy());
  });
  await new Promise<void>((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void proxy.close());

  const { port } = proxy.address() as AddressInfo;
  const { page, checkAccessibility, expectConsoleError } = await openPage(
    `http://127.0.0.1:${port}/tools/studio/#/graphs/a.graph.yaml/run`,
  );
  await page.setViewportSize({ width: 400, height: 760 });
  await startRun(page, { topic: "counting" });
  await see(region(page, "Run summary"), /^One$/);
  expectConsoleError(/net::ERR_/);
  const resumed = page.waitForResponse(/\/events/);
  proxy.closeAllConnections();
  await resumed;
  expect(Number(resumedAt.at(-1))).toBeGreaterThan(0);
  await checkAccessibility();
  await see(region(page, "Run summary"), /^One$/);
  release();
  await seeStatus(page, "Succeeded");
  await region(page, "Timeline").getByRole("button", { name: /write/ }).click();
  expect(await region(page, "Node details").getByText("Write about counting").count()).toBe(1);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(400);
});
