import { setTimeout as sleep } from "node:timers/promises";
import { SAMPLES } from "@graph/formats/loop-designer";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { openStudio, type StudioOptions } from "./harness.ts";
import { HELD_GRAPH, heldProvider } from "./held-provider.ts";
import { button, region, see } from "./steps.ts";

const saying = (text: string) => `graph: 1\nnodes:\n  a: { type: output, value: ${text} }\n`;

/** The chat, with the graph `a` active. `call` is somebody else's request. */
async function openChat(options: StudioOptions) {
  const studio = await openStudio(options);
  const call = async (path: string, body?: object) => {
    const headers = { authorization: `Bearer ${studio.token}` };
    const init = body && { method: "POST", body: JSON.stringify(body) };
    return (await fetch(`${studio.url}api/${path}`, { headers, ...init })).json();
  };
  const activate = (id: string) => call("components/activate", { loop: "graph", graph_id: id });
  await call("components/activate", { preset: "offline" });
  await activate("a");
  await studio.page.getByRole("navigation").getByRole("link", { name: "Chat" }).click();
  await see(studio.page, "Chat with");
  return { ...studio, call, activate, log: studio.page.getByRole("log") };
}

async function say(page: Page, message: string): Promise<void> {
  await page.getByLabel("Message").fill(message);
  await button(page, "Send").click();
}

test("a turn has the label and the record of its own run, whatever others do", async () => {
  const files = { "a.graph.yaml": saying("From a"), "b.json": JSON.stringify(SAMPLES["sample-hello"]) };
  const { page, log, call, activate } = await openChat({ files });
  await activate("b");
  await say(page, "Mine");
  await see(log, "b.json · open run");
  await see(region(page, "Run record"), "Succeeded");
  // This server has no provider for the default executor's model.
  await call("runs", { path: "b.json", input: "Theirs", vars: { preset: "default" } });
  expect((await call("graphs/b/last-run")).status).toBe("failed");
  await page.reload();
  await see(region(page, "Run record"), "Succeeded");
});

test.each(["again", "after a reload", "never received"])(
  "a message whose response is lost runs once: %s",
  async (how) => {
    const files = { "a.graph.yaml": saying("From a"), "b.graph.yaml": saying("From b") };
    const { page, log, call, activate, expectConsoleError } = await openChat({ files });
    expectConsoleError(/net::ERR_|404/);
    await page.route(
      "**/api/chat",
      async (route) => {
        if (how !== "never received") await route.fetch();
        await route.abort();
      },
      { times: 1 },
    );
    await say(page, "Hi");
    await see(page, "cannot be reached");
    await activate("b");
    await (how === "after a reload" ? page.reload() : button(page, "Send").click());
    await see(log, how === "never received" ? "From b" : "From a");
    expect([(await call("runs")).runs.length, await log.getByRole("article").count()]).toEqual([1, 1]);
    expect(await page.getByLabel("Message").inputValue()).toBe("");
  },
);

test.each([120, 400])("a double click on Send, %i ms apart, does not stop the run", async (gap) => {
  const { provider, release } = heldProvider("One", " two");
  const { page, log, call } = await openChat({
    files: { "a.graph.yaml": HELD_GRAPH },
    providers: [provider],
  });
  await page.getByLabel("Message").fill("Hi");
  await button(page, "Send").click();
  await sleep(gap);
  await page.mouse.down();
  await page.mouse.up();
  await see(log, /^One$/);
  release();
  await see(log, "One two");
  expect((await call("runs")).runs).toMatchObject([{ status: "ok" }]);
});

test("an unsent message outlasts another view, a reload and a new sign-in", async () => {
  const {
    page,
    url,
    token = "",
    expectConsoleError,
  } = await openChat({ files: { "a.graph.yaml": saying("Hi") } });
  expectConsoleError(/401/);
  await page.getByLabel("Message").fill("Half a\nthought");
  await page.getByRole("link", { name: "Runs" }).click();
  await page.goBack();
  await page.goto(`${url}#token=stale`);
  await page.reload();
  await page.getByLabel("Token").fill(token);
  await button(page, "Sign in").click();
  await page.getByRole("navigation").getByRole("link", { name: "Chat" }).click();
  expect(await page.getByLabel("Message").inputValue()).toBe("Half a\nthought");
});

test("each question stays in the conversation with its answer, and finished turns are not loaded again", async () => {
  const asks = `graph: 1
nodes:
  ask: { type: human, prompt: "Ship {{ input.task }}?", form: { note?: string }, next: { ship: sent, hold: held } }
  sent: { type: output, value: Shipped }
  held: { type: output, value: Held }
`;
  const { page, log } = await openChat({ files: { "a.graph.yaml": asks } });
  await say(page, "apples");
  await log.getByLabel("note").fill("By air");
  await button(log, "ship").click();
  await see(log, "Shipped");
  await page.reload();
  for (const text of ["Ship apples?", "chose “ship”", "By air", "Shipped"]) await see(log, text);

  const first = (await log.getByRole("link").getAttribute("href"))?.split("/").at(-1);
  const asked: string[] = [];
  page.on("request", (request) => asked.push(request.url()));
  await say(page, "pears");
  await button(log, "hold").click();
  await see(log, /^Held$/);
  expect(await log.innerText()).toMatch(/Ship apples\?.*ship.*Shipped.*Ship pears\?.*hold.*Held/s);
  expect(asked.filter((url) => url.endsWith(`${first}/questions`))).toEqual([]);
});
