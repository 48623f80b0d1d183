/** Each flag of `spawn`, and the agent's key that it sets. */
export const SPAWN_FLAGS: [spelling: string, key: string, kind: "list" | "text" | "number" | "flag"][] = [
  ["-i, --inputs <folders>", "inputs", "list"],
  ["-o, --output <folder>", "output", "list"],
  ["--outputs <folders>", "output", "list"],
  ["-s, --system <folders>", "system", "list"],
  ["-m, --model <model>", "model", "text"],
  ["--host <name>", "host", "text"],
  ["--graph <graph>", "graph", "text"],
  ["-l, --limit <count>", "history_limit", "number"],
  ["-p, --prompt <text>", "prompt", "text"],
  ["--compression-threshold <number>", "compression.threshold", "number"],
  ["--compression-inverse-prob <number>", "compression.inverse_probability", "number"],
  ["--compression-resummarize-prob <number>", "compression.resummarize_probability", "number"],
  ...named(
    "list",
    "<list>",
    "tools heavy_tools excluded_from_summary allow_paths allow_commands approve_tools",
  ),
  ...named("text", "<text>", "stream_output tool_output compression_db_path system_prompt_mode"),
  ...named("number", "<number>", "context_checkpoint_limit inference_retries inference_retry_delay_ms"),
  ...named(
    "number",
    "<number>",
    "temperature top_p top_k min_p repetition_penalty frequency_penalty presence_penalty max_len",
    "sampling.",
  ),
  ...named("flag", "", "enable_thinking prepend_file_metadata consume_tool_calls realtime_audio allow_shell"),
];

function named(
  kind: (typeof SPAWN_FLAGS)[number][2],
  value: string,
  keys: string,
  under = "",
): typeof SPAWN_FLAGS {
  return keys.split(" ").map((key) => [`--${key.replaceAll("_", "-")} ${value}`.trim(), under + key, kind]);
}
