import type { Context, Handler, RuntimeOptions, Tool, ToolContext } from "@graph/runtime";
import type { Bank, Payment, Receipt } from "./bank.ts";
import { sleep } from "./clock.ts";
import { type Field, promptOf, type Shop, siteOf, writesOf } from "./graphs.ts";
import type { Machine } from "./machine.ts";
import { CUSTOMER, type World } from "./world.ts";

interface Task {
  id: string;
  way: "key" | "step" | "tools" | "models";
  payees: string[];
  fields?: Field[];
}

const paymentOf = (from: string, to: string, { run, input, visit, index }: ToolContext): Payment => ({
  run: run.id,
  site: siteOf(from, input.at, visit, index),
  from,
  to,
});

/** The tool and the handlers of one process. */
export function codeOf(world: World, bank: Bank, machine: Machine, shop: Shop): RuntimeOptions {
  const checkIntact = (got: unknown, expected: string, place: string): void => {
    if (got !== expected) world.violate("credential-intact", `${place} is ${got}, and not ${expected}.`);
  };

  const pay: Tool = {
    name: "pay",
    description: "Pays someone.",
    input: { type: "object" },
    run({ from, to, token, word = world.word }, context) {
      // An errand's file has no token.
      if (from.startsWith("n")) checkIntact(token, CUSTOMER.BANK_TOKEN, "A tool's fixed argument");
      checkIntact(word, world.word, "A tool's argument");
      return bank.pay(machine, context.key, paymentOf(from, to, context));
    },
  };

  /** Side by side, so that they come in another order each time that the handler runs. */
  async function payAll({ id, payees }: Task, context: Context): Promise<number[]> {
    const calls = payees.map(async (to) => {
      const payment = paymentOf(id, to, context);
      bank.want(payment, "code", payees.filter((other) => other === to).length);
      await sleep(world.draw.below(2));
      const receipt: Receipt = await context.tool("pay", { from: id, to });
      checkIntact(receipt.word, world.word, "A tool's result");
      return { ...payment, receipt };
    });
    const got = await Promise.all(calls);
    bank.checkReceipts(got);
    return got.map(({ receipt }) => receipt.number);
  }

  async function work(task: Task, context: Context): Promise<number[]> {
    const { id, way } = task;
    const payment = paymentOf(id, "dave", context);
    const transfer = (): Promise<Receipt> => bank.pay(machine, context.key, payment);
    if (way === "key") return [(await transfer()).number];
    if (way === "step") return [(await context.step("transfer", transfer)).number];
    if (way === "tools") return payAll(task, context);
    const ask = async (caller: string): Promise<number[]> => {
      const prompt = `${promptOf(payment.run, payment.site, id, context.input.word)}|${caller}`;
      return (await context.model({ prompt, output: { receipts: ["integer"] } })).receipts;
    };
    return (await Promise.all(task.payees.slice(0, 2).map((_, position) => ask(`-${position}`)))).flat();
  }

  const handler: Handler<Task> = async (task, context) => {
    const { amount, word } = context.input;
    checkIntact(word, world.word, "A handler's input");
    if (task.fields) context.update(writesOf(task.id, task.fields, amount, word));
    const receipts = await work(task, context);
    if (world.suffers("failure")) throw new Error(`Mishap in a handler, with ${word}`);
    return { receipts, word };
  };

  return { tools: [pay], handlers: Object.fromEntries(Array.from(shop.facts.keys(), (id) => [id, handler])) };
}
