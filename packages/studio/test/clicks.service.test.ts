import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { openStudio } from "./harness.ts";
import { aimAt, apiOf, clickTwice } from "./pressing.ts";
import { button, node, see, seeStatus } from "./steps.ts";

const files = {
  "two.graph.yaml": `graph: 1
input: { task: string }
nodes:
  first: { type: human, prompt: "First {{ input.task }}?", next: { approve: second, reject: done } }
  second: { type: human, prompt: "Second {{ input.task }}?", next: { approve: done, reject: done } }
  done: { type: output, value: Done. }
`,
  "flaky.graph.yaml": `graph: 1
input: {}
nodes:
  write: { type: agent, model: anthropic/claude-haiku-4-5, prompt: Write, next: ask }
  ask: { type: human, prompt: Send?, next: { send: [] } }
`,
  "flaky.mock.json": JSON.stringify({ write: [{ $error: "No ink" }, "Text"] }),
};
const TWO = { path: "two.graph.yaml", input: "refund" };
const FORM = "#/graphs/two.graph.yaml/run";

async function open(route?: string) {
  const studio = await openStudio({ files, route });
  return { ...studio, api: apiOf(studio) };
}

/** Counts requests as the page makes them, so that one that should not be made need not be waited for. */
async function countPosts(page: Page, ending: string): Promise<() => Promise<number>> {
  await page.evaluate(`{
    const send = fetch;
    window.posts = 0;
    window.fetch = (url, init) => (init?.method === "POST" && url.endsWith("${ending}") && posts++, send(url, init));
  }`);
  return () => page.evaluate("posts");
}

/** The server gets the next such request, and the page never hears of it. */
const loseResponse = (page: Page, url: string) =>
  page.route(url, (route) => route.fetch().then(() => route.abort()), { times: 1 });

describe.each([120, 400])("two clicks %d ms apart", (gap) => {
  test.each(["inbox", "run", "chat"])("approve one card in the %s", async (view) => {
    const { page, api, url } = await open();
    if (view === "chat") {
      await button(page.getByRole("listitem").filter({ hasText: "two" }), "Activate").click();
      await page.getByRole("listitem").getByRole("link", { name: "Chat" }).click();
      await page.getByLabel("Message").fill("refund");
      await button(page, "Send").click();
    } else {
      const { id } = await api("runs", TWO);
      await api("runs", TWO);
      await page.goto(url + (view === "inbox" ? "#/inbox" : `#/runs/${id}`));
    }
    const answers = await countPosts(page, "/answer");
    await clickTwice(button(page, "approve").first(), gap);
    await see(page, "Second refund?");
    expect(await answers()).toBe(1);
    await see(page.locator(".wait-card").first(), "You chose “approve”.");
  });

  test("start one run", async () => {
    const { page, api } = await open(FORM);
    await page.getByLabel("task").fill("refund");
    const starts = await countPosts(page, "api/runs");
    await clickTwice(button(page, "Start run"), gap);
    await seeStatus(page, "Waiting");
    expect([await starts(), (await api("runs")).runs.length]).toEqual([1, 1]);
  });

  test("resume once, and cancelling asks first", async () => {
    const { page, api, url } = await open();
    const { id } = await api("runs", { path: "flaky.graph.yaml", mode: "mock" });
    await page.goto(`${url}#/runs/${id}`);
    await clickTwice(button(page, "Resume"), gap);
    await button(page, "send").waitFor();
    expect([(await api(`runs/${id}`)).status, await page.getByRole("dialog").count()]).toEqual(["paused", 0]);
    await clickTwice(button(page, "Cancel run"), gap);
    await button(page, "Keep it").click();
    expect((await api(`runs/${id}`)).status).toBe("paused");
    await button(page, "Cancel run").click();
    await button(page.getByRole("dialog"), "Cancel run").click();
    await see(page, "Stopped before anyone answered.");
  });
});

test("a button that has just moved under the pointer takes no click", async () => {
  const { page, api, url } = await open();
  for (const input of ["one", "two"]) await api("runs", { ...TWO, input });
  await page.goto(`${url}#/inbox`);
  await button(page, "approve").nth(1).waitFor();
  await aimAt(button(page, "approve").first());
  const answers = await countPosts(page, "/answer");
  // In one turn of the page, so that no time passes between the move and the click.
  await page.evaluate(`{
    const { x, y } = document.querySelector(".wait-choice").getBoundingClientRect();
    document.querySelector("article").style.display = "none";
    const at = { clientX: x + 9, clientY: y + 9, detail: 1, bubbles: true };
    const under = document.elementFromPoint(at.clientX, at.clientY).closest("button");
    Promise.resolve().then(() => [new PointerEvent("pointerdown", at), new MouseEvent("click", at)].map((event) => under.dispatchEvent(event)));
  }`);
  expect(await answers()).toBe(0);
  await button(page, "approve").click();
  await see(page, "Second two?");
});

test("a held key starts one run", async () => {
  const { page } = await open(FORM);
  await page.getByLabel("task").fill("refund");
  await aimAt(button(page, "Start run"));
  const starts = await countPosts(page, "api/runs");
  await button(page, "Start run").focus();
  await page.keyboard.down("Enter");
  await seeStatus(page, "Waiting");
  await aimAt(button(page, "Start run"));
  await button(page, "Start run").focus();
  await page.keyboard.down("Enter");
  await page.getByLabel("task").focus();
  await page.keyboard.down("Control");
  await page.keyboard.down("Enter");
  expect(await starts()).toBe(1);
});

test("a start or a fork that is sent again after a lost response is the same run", async () => {
  const { page, api, expectConsoleError } = await open(FORM);
  expectConsoleError(/ERR_FAILED|409/);
  const count = async () => (await api("runs")).runs.length;
  await page.getByLabel("task").fill("refund");
  await loseResponse(page, "**/api/runs");
  await button(page, "Start run").click();
  await page.getByRole("alert").waitFor();
  await page.reload();
  await button(page, "Start run").click();
  await node(page, "first", "waiting").click();
  expect(await count()).toBe(1);

  await loseResponse(page, "**/fork");
  await button(page, "Fork").click();
  const dialog = page.getByRole("dialog");
  await button(dialog, "Fork").click();
  await dialog.getByRole("alert").waitFor();
  await button(dialog, "Fork").click();
  await dialog.waitFor({ state: "detached" });
  expect(await count()).toBe(2);

  await loseResponse(page, "**/api/runs");
  await button(page, "Start run").click();
  await page.getByRole("alert").waitFor();
  await page.getByLabel("task").fill("another");
  await button(page, "Start run").click();
  await see(page, "Your earlier start did arrive");
  expect(await count()).toBe(3);
  await button(page, "Start run").click();
  await see(page, "First another?");
});

const pay = {
  "pay.graph.yaml": `graph: 1
input: {}
nodes:
  ask: { type: human, prompt: Pay?, form: { amount: number }, next: { pay: paid, refuse: refused } }
  paid: { type: output, value: "Paid {{ previous.amount }}" }
  refused: { type: output, value: Refused. }
`,
};

async function openPayment() {
  const studio = await openStudio({ files: pay });
  const api = apiOf(studio);
  const { id } = await api("runs", { path: "pay.graph.yaml", input: {} });
  await studio.page.goto(`${studio.url}#/runs/${id}`);
  return { ...studio, api, id };
}

test("a prompt click counts after typing has moved the button", async () => {
  const { page } = await openPayment();
  await page.getByLabel("amount").fill("0x10");
  await button(page, "pay").click();
  await see(page, "Give a number");
  await button(page, "pay").click({ trial: true });
  await page.getByLabel("amount").fill("3");
  await button(page, "pay").click({ force: true, position: { x: 8, y: 4 } });
  await see(page, "Paid 3");
});

test("a prompt click counts in a dialog that was opened from elsewhere", async () => {
  const { page } = await openPayment();
  await button(page, "Cancel run").click();
  await button(page.getByRole("dialog"), "Cancel run").click({ force: true });
  await seeStatus(page, "Cancelled");
});

test("a click that does not count says so", async () => {
  const { page } = await openPayment();
  await button(page, "refuse").click({ trial: true });
  await button(page, "refuse").evaluate((element) => {
    element.style.marginTop = "90px";
    const { x, y } = element.getBoundingClientRect();
    return new Promise((resolve) =>
      requestAnimationFrame(() =>
        requestAnimationFrame(() =>
          resolve(
            element.dispatchEvent(
              new MouseEvent("click", { bubbles: true, detail: 1, clientX: x + 4, clientY: y + 4 }),
            ),
          ),
        ),
      ),
    );
  });
  await see(page.getByRole("alert"), "Nothing was done");
  await button(page, "refuse").click();
  await see(page, "Refused.");
  expect(await page.getByText("Nothing was done").count()).toBe(0);
});

test.each([
  [10, "A person chose “pay”, as you did."],
  [999, "was not used. Someone else chose “pay” first, with other values."],
])("after no response, an answer of 10 is told apart from one of %d", async (amount, words) => {
  const { page, api, id, expectConsoleError } = await openPayment();
  expectConsoleError(/ERR_FAILED/);
  await page.route("**/answer", (route) => route.abort());
  await page.getByLabel("amount").fill("10");
  await button(page, "pay").click();
  await see(page, "cannot be reached");
  await api(`runs/${id}/answer`, { answer: { choice: "pay", amount } });
  await see(page, words);
});
