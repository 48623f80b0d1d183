// Changes a YAML or JSON file and leaves the rest of its text as it was written.
export { type Edit, editSource } from "./edit.ts";
export { renameNode } from "./rename-node.ts";
