import { check } from "@graph/spec";
import { expect, test } from "vitest";

const graph = { graph: 1, nodes: { a: { type: "output", next: ["b", "nowhere"] }, b: { type: "output" } } };

// What stands between the marks is what the diagnostic must point at.
test.each([
  'export default defineGraph({ nodes: { a: { type: "output", next: ["b", «"nowhere"»] } } });',
  "export default defineGraph({ 'nodes': { /* a: { */ \"a\": { next: ['b', «'nowhere'»] as const } } });",
  'const a = { next: [b, «"nowhere"»] };\nconst g = defineGraph({ nodes: { a } }, import.meta);\nexport default g;',
  'export default defineGraph({ x: /[}/]"\\//, y: 4 / 2, nodes: { // }\n a: { next: [b, «"nowhere"»] } } });',
  'export default defineGraph({ x: `}${f({ a: `${"`"}` })}, {`, nodes: { a: { next: [b, «"nowhere"»] } } });',
  'export default defineGraph({ nodes: { a: { async run() { return { next: 1 }; }, next: [b, «"nowhere"»] } } });',
  'export default defineGraph({ nodes: { a: { «next»: [...others, "b"] } } });',
  "export default defineGraph({ «nodes»: makeNodes() });",
  "export «default» imported;",
])("a diagnostic finds its place in %s", async (marked) => {
  const importGraph = async () => graph;
  const { diagnostics } = await check(marked.replace(/[«»]/g, ""), { file: "a.graph.ts", importGraph });
  const { line, column, length } = diagnostics.find(({ code }) => code === "unknown-node");
  const written = marked.split("\n")[line - 1];
  expect([written.indexOf("«"), written.indexOf("»")]).toEqual([column - 1, column + length]);
});
