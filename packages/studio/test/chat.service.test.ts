import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { openStudio } from "./harness.ts";
import { heldProvider } from "./held-provider.ts";
import { button, region, see } from "./steps.ts";

async function say(page: Page, message: string): Promise<void> {
  await page.getByLabel("Message").fill(message);
  await button(page, "Send").click();
}

async function choose(page: Page, label: string, option: string): Promise<void> {
  await page.getByLabel(label, { exact: true }).selectOption({ label: option });
  await page
    .getByLabel(label, { exact: true })
    .locator("option:checked", { hasText: option })
    .waitFor({ state: "attached" });
}

test("a sample answers under the offline preset, with its run record, and a failure is shown", async () => {
  const { page, url, token, checkAccessibility } = await openStudio();
  await button(page, "Add the samples").click();
  await see(page, "sample-hello.json");
  await page.getByRole("link", { name: "Chat" }).click();
  const log = page.getByRole("log");
  await choose(page, "Answered by", "sample-manual-route");
  await choose(page, "Preset", "offline");
  await say(page, "What is a loop?");
  await see(log, "ECHO[notes]");
  const record = region(page, "Run record");
  await see(record, "not routed");
  await record.locator("summary").first().click();
  await see(record, "manual decision");
  await checkAccessibility();

  await page.getByText("Slots").click();
  await choose(page, "executor", "default");
  const headers = { authorization: `Bearer ${token}` };
  const { slots } = await (await fetch(`${url}api/components`, { headers })).json();
  expect([slots.executor.active, slots.planner.active, slots.loop.active]).toEqual([
    "default",
    "trivial",
    "graph",
  ]);
  // This server has no provider for the default executor's model.
  await say(page, "And now?");
  await see(record, "Failed");
  await log.getByRole("alert").waitFor();
});

test("the chat never shows a draft that a gate blocks", async () => {
  const { provider, release } = heldProvider("The code is 1234", ".");
  const graph = `graph: 1
nodes:
  draft: { type: agent, model: held/one, prompt: "{{ input.task }}", next: guard }
  guard: { type: gate, rules: [{ contains: code, choice: block }], default: pass, next: { pass: sent, block: blocked } }
  sent: { type: output, value: "{{ results.draft }}" }
  blocked: { type: output, value: Blocked. }
`;
  const { page } = await openStudio({ files: { "guarded.graph.yaml": graph }, providers: [provider] });
  await button(page, "Activate").click();
  await page.getByRole("listitem").getByRole("link", { name: "Chat" }).click();
  await say(page, "Hi");
  await see(page.getByRole("log"), "Running draft");
  expect(await page.locator("main").innerText()).not.toContain("1234");
  release();
  await see(page.getByRole("log"), "Blocked.");
});

test("a version 1 graph streams its reply and remembers, until a new chat", async () => {
  const { provider, release } = heldProvider("Hello", " there");
  const graph = `graph: 1
state: { talk: { reduce: messages, scope: thread } }
nodes:
  reply: { type: agent, model: held/one, history: talk, prompt: "{{ input.task }}", next: done }
  done: { type: output, value: "{{ results.reply }}" }
`;
  const lengths: number[] = [];
  const stream: typeof provider.stream = (request, context) => {
    lengths.push(request.messages.length);
    return provider.stream(request, context);
  };
  const { page } = await openStudio({
    files: { "talk.graph.yaml": graph },
    providers: [{ ...provider, stream }],
  });
  await button(page, "Activate").click();
  await page.getByRole("listitem").getByRole("link", { name: "Chat" }).click();
  const log = page.getByRole("log");
  await say(page, "Hi");
  await see(log, /^Hello$/);
  release();
  await see(log, "Hello there");
  await page.reload();
  release();
  await say(page, "Again");
  await log.getByText("Hello there").nth(1).waitFor();

  await button(page, "New chat").click();
  await say(page, "Wait");
  await see(log, /^Hello$/);
  await button(page, "Stop").click();
  await see(log, "Stopped.");
  expect(await log.getByRole("article").count()).toBe(1);
  expect(lengths).toEqual([1, 3, 1]);
});

test("old chats are listed, opened, continued through a reload, and deleted", async () => {
  const counting = `graph: 1
state: { turns: { type: integer, reduce: sum, scope: thread } }
nodes:
  count: { type: transform, value: 1, set: { turns: 1 }, next: done }
  done: { type: output, value: "Turn {{ state.turns }}" }
`;
  const { page, url, token, checkAccessibility } = await openStudio({
    files: { "count.graph.yaml": counting },
  });
  const call = async (path: string, body?: object) => {
    const init = body && { method: "POST", body: JSON.stringify(body) };
    return (
      await fetch(`${url}api/${path}`, { headers: { authorization: `Bearer ${token}` }, ...init })
    ).json();
  };
  const send = (thread: string, input: string) => call("runs", { path: "count.graph.yaml", thread, input });
  for (let turn = 1; turn <= 51; turn++) await send("long/one", `<b>Question</b> ${turn}`);
  for (let other = 0; other < 30; other++) await send(`other ${other}`, `Other ${other}`);
  await call("components/activate", { preset: "offline" });
  await page.getByRole("navigation").getByRole("link", { name: "Chat" }).click();
  const [chats, log] = [region(page, "Chats"), page.getByRole("log")];
  await say(page, "To a built-in loop");
  await see(chats, "To a built-in loop");

  await button(chats, "Show older chats").click();
  await chats.getByText("<b>Question</b> 51").click();
  await see(log, /^Turn 51$/);
  await button(log, "Show earlier turns").click();
  await see(log, /^Turn 1$/);
  await page.reload();
  await say(page, "And on");
  await see(log, /^Turn 52$/);
  await see(chats.locator('[aria-current="true"]'), "And on");
  await checkAccessibility();

  await button(chats, "Delete “And on”").click();
  await button(page.getByRole("dialog"), "Delete").click();
  await see(page, /^Chat with the \w+ loop$/);
  expect((await call("components")).graphs.active).toBeNull();
  await chats.getByText("And on").waitFor({ state: "detached" });
  expect((await call("runs?thread=long/one")).runs).toEqual([]);

  await page.setViewportSize({ width: 390, height: 800 });
  await button(page, "Chats").click();
  await chats.getByText("To a built-in loop").click();
  await see(log, "ECHO");
  await chats.waitFor({ state: "hidden" });
});
