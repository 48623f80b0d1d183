import { expect, test } from "vitest";
import { openStudio } from "./harness.ts";
import { HELD_GRAPH } from "./held-provider.ts";
import { apiOf } from "./pressing.ts";
import { button, node, region, see } from "./steps.ts";

const refund = (more = "timeout: 3d, on_timeout: refuse") => `graph: 1
input: { what: string, api_key?: string }
nodes:
  ask: { type: human, prompt: "**Pay** for {{ input.what }} now?", form: { amount: number, note?: string, password?: string }, ${more}, next: { pay: paid, refuse: refused } }
  paid: { type: output, value: "Paid {{ previous.amount }}" }
  refused: { type: output, value: Refused. }
`;

async function open(graph = refund(), more = {}) {
  const studio = await openStudio({ files: { "a.graph.yaml": graph, ...more } });
  const api = apiOf(studio);
  const start = (input: unknown, mode = "real") => api("runs", { path: "a.graph.yaml", input, mode });
  return { ...studio, api, start, go: (route: string) => studio.page.goto(studio.url + route) };
}

test("cards say their mode and deadline, stay when answered, and own up to a lost race", async () => {
  const { page, api, start, go, checkAccessibility, expectConsoleError } = await open();
  const runs = [await start("ink"), await start("paper", "mock"), await start("glue", "dry")];
  await go("#/inbox");
  const card = (at: number) => page.getByRole("article").nth(at);
  for (const [at, mode] of ["Real run", "Mock run", "Dry run"].entries()) await see(card(at), mode);
  await see(card(0), "Without an answer, the graph takes “refuse”.");
  expect(await card(0).locator("time").getAttribute("datetime")).toBe(new Date(runs[0].wakeAt).toJSON());

  const pay = (at: number) => api(`runs/${runs[at].id}/answer`, { answer: { choice: "pay", amount: 75 } });
  expectConsoleError(/409/);
  await page.route("**/answer", (route) => pay(0).then(() => route.continue()), { times: 1 });
  await button(card(0), "refuse").click();
  await see(card(0), "Your answer, “refuse”, was not used. Someone else chose “pay” first.");
  await see(card(0), "75");
  await pay(1);
  await see(card(1), "Someone else chose “pay”.");

  await button(card(2), "pay").click();
  await see(card(2), "This is required.");
  await checkAccessibility();
  await card(2).getByLabel("amount").fill("12x");
  await button(card(2), "refuse").click();
  await see(card(2), "You chose “refuse”.");
  await see(page, "Nothing is waiting for you");
  expect(await page.getByRole("article").count()).toBe(3);
});

test("a timeout is not shown as a person's choice", async () => {
  const { page, start, go } = await open(refund("timeout: 50ms, on_timeout: pay"));
  await go(`#/runs/${(await start("ink")).id}`);
  await see(page, "Timed out. Nobody answered in time, so the graph took “pay”.");
});

test("a value in a question is shown exactly, and the author's Markdown is drawn", async () => {
  const { page, start, go } = await open();
  const plain = `2*3*4 __init__.py **x** &amp; <b> C:\\*\n\n7. a\n7. b\n\n[x]: https://example.com\n  \tend ${"long ".repeat(2000)}.`;
  for (const what of [plain, "10\u202e00\u200b\u00a0👩‍🔧❤️\r"]) await start({ what });
  await go("#/inbox");
  await page.locator(".inserted").nth(1).waitFor();
  expect(await page.locator(".inserted").allInnerTexts()).toEqual([
    plain,
    "10U+202E00U+200B U+00A0👩‍🔧❤️U+000D",
  ]);
  expect(await page.locator(".markdown strong").allTextContents()).toEqual(["Pay", "Pay"]);
});

test("a tool call's arguments are shown whole", async () => {
  const graph = `graph: 1
input: { text: string }
tools: { send: { run: ./send.mjs#send, approve: true } }
nodes:
  call: { type: tool, tool: send, with: { body: "{{ input.text }}", to: ["a\\u202Eb"] } }
`;
  const { page, start, go } = await open(graph, { "send.mjs": "export const send = () => 1;" });
  const text = ` *${"word ".repeat(2000)}* last `;
  await start(text);
  await go("#/inbox");
  expect(await page.locator(".wait-arguments .inserted").innerText()).toBe(text);
  await see(page.locator(".wait-arguments"), '"aU+202Eb"');
});

test("no character of a model's answer vanishes, on a phone either", async () => {
  const lines = [
    "2*3*4 and (a+b)*(c+d)*2 in __init__.py, src/**/*.ts and **/*.js, ~5 to ~10",
    "[x]: https://example.com",
    "[x]: https://example.org",
    '<div class="a">\n  &lt;b&gt;\n</div>',
    "\\\\host\\*.txt \\(x\\) ends\\\nhere",
    "arr[0](x) and ![alt](a.png)",
    ">= 5",
    "> $50 a day",
    "SELECT *, COUNT(*) FROM t",
    "* * * * *",
    "| a |\n|---|\n| 1 | 2 |",
  ];
  const reply = [
    ...lines,
    "1969. Moon\n1989. Wall\n7. Seven",
    "Very **bold**, see [it](https://example.net/a).",
  ];
  const mock = JSON.stringify({ write: reply.join("\n\n") });
  const { page, start, go } = await open(HELD_GRAPH, { "a.mock.json": mock });
  await page.setViewportSize({ width: 390, height: 800 });
  await go(`#/runs/${(await start("x", "mock")).id}`);
  const output = region(page, "Run summary").locator(".markdown");
  await output.waitFor();
  expect(await output.locator("> p").allInnerTexts()).toEqual([
    ...lines,
    "Very bold, see it (https://example.net/a).",
  ]);
  expect(await output.locator("li").allTextContents()).toEqual(["1969. Moon", "1989. Wall", "7. Seven"]);
  const [outer, marker] = [await output.boundingBox(), await output.getByText("1969.").boundingBox()];
  expect(marker?.x).toBeGreaterThanOrEqual(outer?.x ?? Infinity);
});

test("what is half typed outlives the diagram, Back, a reload and a sign-in, unless it is a secret", async () => {
  const { page, start, go, token, expectConsoleError } = await open();
  await go(`#/graphs/a.graph.yaml/run/${(await start("ink")).id}`);
  const typed = { note: "Half a no", what: "Half a thi", password: "hunter2", api_key: "hunter3" };
  const field = (name: string) => page.getByRole("textbox", { name });
  for (const [name, text] of Object.entries(typed)) await field(name).fill(text);
  await button(page, "Dry").click();
  expect(await page.evaluate("JSON.stringify([sessionStorage, localStorage])")).not.toContain("hunter");

  await node(page, "ask").click();
  expect(await region(page, "Node details").getByLabel("note").inputValue()).toBe(typed.note);
  await page.getByRole("link", { name: "Inbox 1" }).click();
  expect(await page.getByRole("article").getByLabel("note").inputValue()).toBe(typed.note);
  await page.goBack();
  expectConsoleError(/401/);
  await page.evaluate(
    `Object.keys(sessionStorage).forEach((key) => key.endsWith(":token") && sessionStorage.removeItem(key))`,
  );
  await page.reload();
  await page.getByLabel("Token").fill(token ?? "");
  await button(page, "Sign in").click();
  const values = await Promise.all(Object.keys(typed).map((name) => field(name).inputValue()));
  expect(values).toEqual([typed.note, typed.what, "", ""]);
  expect(await button(page, "Dry").getAttribute("aria-pressed")).toBe("true");

  await button(page, "refuse").click();
  await see(page, "Refused.");
  expect(await page.evaluate("JSON.stringify(sessionStorage)")).not.toContain(typed.note);
});

test("a run's page shows the signal that it waits for and sends it, and the Inbox does not", async () => {
  const { page, start, go, checkAccessibility } = await open(`graph: 1
nodes:
  pay: { type: receive, signal: paid, output: { amount: number }, timeout: 3d, next: post }
  post: { type: receive, signal: sent, next: done }
  done: { type: output, value: "Paid {{ results.pay.amount }}, sent {{ previous }}" }
`);
  const { id } = await start("ink");
  await go("#/inbox");
  await see(page, "Nothing is waiting for you");
  await go(`#/runs/${id}`);
  const card = region(page, "Signal paid");
  await see(card, "Without the signal, the node fails.");
  await button(card, "Send signal").click();
  await see(card, "This is required.");
  await checkAccessibility();
  await card.getByLabel("amount").fill("75");
  await button(card, "Send signal").click();
  await region(page, "Signal sent").getByLabel("data").fill("by post");
  await button(region(page, "Signal sent"), "Send signal").click();
  await see(page, "Paid 75, sent by post");
});
