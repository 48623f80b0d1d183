import { sqlite } from "@graph/plugin-sqlite";
import { createRuntime } from "@graph/runtime";
import claim from "./warranty-claim.graph.js";
import mock from "./warranty-claim.mock.json" with { type: "json" };

// For a real model, put `providers: [anthropic()]` from @graph/providers in place of `mock`.
const runtime = createRuntime({ graphs: [claim], store: sqlite("claims.db"), mock });

const [id, choice = "pay"] = process.argv.slice(2);
const result = id
  ? await runtime.resume(id, { graph: claim, answer: choice === "pay" ? "pay" : "decline" })
  : await runtime.run(claim, { order: "A-1042", complaint: "It leaks along the seam." });
await runtime.close();

if (result.ok) console.log(`Paid ${result.output.paidCents} cents. ${result.output.reply}`);
else if (result.status === "paused")
  console.log(`${result.waiting[0]?.prompt}\n\nnpm start ${result.id} pay`);
else throw new Error(result.error.message);
