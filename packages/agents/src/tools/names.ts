/** The function that a model sees, by each name that a config has for it. */
export const BUILT_IN: ReadonlyMap<string, string> = new Map([
  ["ag-tool-bash", "execute_command"],
  ["ag-tool-fish", "execute_command"],
  ["ag-tool-read", "read_file"],
  ["ag-tool-ls", "list_directory"],
  ["ag-tool-skills", "list_skills"],
  ["ag-tool-load-skill", "load_skill"],
  ["ag-tool-loadctx", "load_into_context"],
  ["ag-tool-spawn", "spawn_new_agent"],
]);

/** Two spellings of one built-in tool are the same tool. */
export const identityOf = (tool: string): string => BUILT_IN.get(tool) ?? tool;
