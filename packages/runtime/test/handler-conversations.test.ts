import { createRuntime } from "@graph/runtime";
import { expect, test } from "vitest";
import { calls, graph, onTestModel, provider, tool } from "./support.ts";

const pay = (to: string) => calls(["pay", { to }]);
const shop = (node = {}) =>
  graph(
    { clerk: { type: "code", tools: ["pay"], ...node } },
    { ...onTestModel, tools: { pay: { approve: 'args.to == "carol"' } } },
  );

/** The first `refusals` payments fail. */
function setUp(replies: unknown[], clerk, refusals = 0) {
  const [model, paid] = [provider(replies), [] as string[]];
  const bank = tool("pay", ({ to }) => {
    if (refusals-- > 0) throw new Error("Try again.");
    paid.push(to);
    return `paid ${to}`;
  });
  const runtime = createRuntime({ providers: [model], tools: [bank], handlers: { clerk } });
  return { runtime, model, paid };
}

function failingOnceAfterItsModel() {
  let tries = 0;
  return async (_, { model }) => {
    const said = await model("Pay.");
    if (++tries === 1) throw new Error("Not now.");
    return said;
  };
}

test("a retry goes on after an approved call, and gives its result to no other", async () => {
  const replies = [pay("carol"), "Done.", pay("bob"), "Done again."];
  const { runtime, model, paid } = setUp(replies, failingOnceAfterItsModel());
  const { id } = await runtime.run(shop({ retry: 1 }), "x");
  expect(await runtime.resume(id, { answer: "approve" })).toMatchObject({ output: "Done again." });
  expect(paid).toEqual(["carol", "bob"]);
  const heard = model.requests.at(-1).messages.filter(({ role }) => role === "tool");
  expect(heard.map(({ content }) => content)).toEqual(["paid carol", "paid bob"]);
});

test("a resume does not repeat a failed call that the model has made up for", async () => {
  const { runtime, paid } = setUp([pay("bob"), pay("bob"), "Done."], failingOnceAfterItsModel(), 1);
  const { id } = await runtime.run(shop(), "x");
  expect(await runtime.resume(id)).toMatchObject({ output: "Done." });
  expect(paid).toEqual(["bob"]);
});

test.each([
  ["invalid-output", ["Sorry?", "Sorry?"], {}],
  ["max-turns", [pay("alice")], { max_turns: 3 }],
])("after %s, a resume asks again where the answer was unusable, and only there", async (code, bad, node) => {
  const { runtime, model, paid } = setUp(
    ["Hello.", pay("bob"), ...bad, { total: 1 }],
    async (_, { model }) => [
      await model("Greet."),
      await model({ prompt: "Pay.", output: { total: "number" } }),
    ],
  );
  const { id, error } = await runtime.run(shop(node), "x");
  expect(error?.code).toBe(code);
  expect(await runtime.resume(id)).toMatchObject({ output: ["Hello.", { total: 1 }] });
  expect(model.requests).toHaveLength(3 + bad.length);
  expect(paid).toEqual(["bob"]);
});
