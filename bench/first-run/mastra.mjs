import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";

export async function firstRun() {
  const schemas = { inputSchema: z.object({ n: z.number() }), outputSchema: z.object({ n: z.number() }) };
  const add = createStep({
    id: "add",
    ...schemas,
    execute: async ({ inputData }) => ({ n: inputData.n + 1 }),
  });
  const flow = createWorkflow({ id: "first", ...schemas })
    .then(add)
    .commit();
  return (await (await flow.createRun()).start({ inputData: { n: 0 } })).result.n;
}
