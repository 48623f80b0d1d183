// Changes a YAML or JSON file and leaves the rest of its text as it was written.
export { type Edit, editSource } from "./edit.ts";
export { printFlow } from "./print.ts";
export { renameNode } from "./rename-node.ts";
export { difference, plainText, type Splice, spliceSource } from "./splice.ts";
export { valueAt } from "./values.ts";
