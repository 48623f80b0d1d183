import { writeFileSync } from "node:fs";
import { graphJsonSchema } from "./dist/index.js";

writeFileSync(new URL("dist/graph.schema.json", import.meta.url), `${JSON.stringify(graphJsonSchema())}\n`);
