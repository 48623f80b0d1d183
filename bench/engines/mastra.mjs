// At its fastest: no storage unless the workload is about it, and no checks of inputs.
import { setTimeout as sleep } from "node:timers/promises";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const step = (id, execute) => createStep({ id, ...schemas, execute });
const workflow = (id, options) =>
  createWorkflow({ id, ...schemas, options: { validateInputs: false, ...options } });
const addOne = async ({ inputData }) => ({ n: inputData.n + 1 });

async function resultOf(flow, inputData) {
  const { status, result, error } = await (await flow.createRun()).start({ inputData });
  if (status !== "success") throw new Error(`The workflow is ${status}.`, { cause: error });
  return result;
}

export function chain(length) {
  const flow = workflow("chain");
  for (let index = 0; index < length; index++) flow.then(step(`n${index}`, addOne));
  flow.commit();
  return async () => (await resultOf(flow, { n: 0 })).n;
}

export function loop(passes) {
  const isDone = async ({ inputData }) => inputData.n >= passes;
  const flow = workflow("loop").dountil(step("pass", addOne), isDone).commit();
  return async () => (await resultOf(flow, { n: 0 })).n;
}

export function fanOut(items) {
  const double = step("double", async ({ inputData }) => inputData * 2);
  // Faster than starting all at once.
  const flow = workflow("fan-out").foreach(double, { concurrency: 16 }).commit();
  return () => resultOf(flow, items);
}

export function uneven(slow, quick) {
  const nap = (id, ms) => step(id, ({ inputData }) => sleep(ms, inputData + 1));
  const inTurn = workflow("inTurn");
  for (const id of ["first", "second", "third"]) inTurn.then(nap(id, quick));
  const flow = workflow("uneven")
    .parallel([nap("slow", slow), inTurn.commit()])
    .then(step("join", async ({ inputData }) => inputData.slow + inputData.inTurn))
    .commit();
  return () => resultOf(flow, 0);
}

export async function appends(texts, path) {
  const [{ Mastra }, { LibSQLStore }] = await Promise.all([import("@mastra/core"), import("@mastra/libsql")]);
  // It opens the file with a write-ahead log and synchronous = NORMAL.
  const storage = new LibSQLStore({ id: "bench", url: `file:${path}` });
  await storage.init();
  // Storage version 2 keeps each step's output, where a list in state would be stored whole at every step.
  const log = [];
  const write = step("write", async ({ inputData: { n } }) => {
    log.push(texts[n]);
    return { n: n + 1, text: texts[n] };
  });
  const isDone = async ({ inputData }) => inputData.n >= texts.length;
  const flow = workflow("appends", { storageVersion: 2 }).dountil(write, isDone).commit();
  const mastra = new Mastra({ workflows: { flow }, storage, logger: false });
  return async () => {
    await resultOf(mastra.getWorkflow("flow"), { n: 0 });
    await storage.close();
    return log;
  };
}
