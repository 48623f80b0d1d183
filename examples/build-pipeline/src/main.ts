import { anthropic } from "@graph/providers";
import { assertOk, run } from "@graph/runtime";
import graph from "../build-pipeline.graph.yaml";

// npm start -- "$(git log --format=%s -20)"
const { output } = assertOk(
  await run(graph, { commits: process.argv[2] ?? "" }, { providers: [anthropic()] }),
);
console.log(output.bump === "none" ? "Nothing to release." : `A ${output.bump} release.\n\n${output.notes}`);
