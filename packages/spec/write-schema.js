import { writeFileSync } from "node:fs";
import { graphJsonSchema } from "./dist/index.js";
import { evalJsonSchema, testJsonSchema } from "./dist/internal.js";

const write = (name, schema) =>
  writeFileSync(new URL(`dist/${name}.schema.json`, import.meta.url), `${JSON.stringify(schema)}\n`);

write("graph", graphJsonSchema());
write("graph-test", testJsonSchema());
write("graph-eval", evalJsonSchema());
