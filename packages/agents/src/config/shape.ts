import { priceShape, quirksShape } from "@graph/spec/internal";
import * as v from "valibot";

// The keys of config.yaml. Those that are `ignored` belonged to a model that ran inside the daemon.

const ignored = v.optional(v.unknown());
const flag = v.optional(v.boolean());
const text = v.optional(v.string());
const name = v.pipe(v.string(), v.regex(/^[^\p{Cc}]+$/u, "one line of text"));
const paths = v.optional(v.union([name, v.array(name)]));
const names = v.optional(v.array(name));
const number = v.optional(v.number());
const share = v.optional(
  v.pipe(
    v.number(),
    v.check((value) => value >= 0 && value <= 1, "a number from 0 to 1"),
  ),
);
const count = (least: number, most = 2 ** 31 - 1): v.OptionalSchema<v.GenericSchema<number>, undefined> =>
  v.optional(
    v.pipe(
      v.number(),
      v.check(
        (value) => Number.isInteger(value) && value >= least && value <= most,
        `a whole number from ${least}${most < 2 ** 31 - 1 ? ` to ${most}` : ""}`,
      ),
    ),
  );
export const HOST_NAME: RegExp = /^[A-Za-z\d][\w.-]{0,62}$/;
export const HOST_NAME_RULE = "a name of up to 63 letters, digits, dots, _ and -";
export const SETTLE_MS = 250;

const host = v.optional(v.pipe(v.string(), v.regex(HOST_NAME, HOST_NAME_RULE)));
const mode = v.optional(v.picklist(["merged", "frontloaded", "summarized", "interleaved"]));

const VENDORS = [
  "anthropic",
  "google",
  "openrouter",
  "deepseek",
  "mistral",
  "xai",
  "azure",
  "groq",
  "ollama",
] as const;

const PROVIDER = v.object({
  type: v.pipe(
    v.picklist(["openai", "plugin", ...VENDORS]),
    v.description(`It is "openai", "plugin", or one of ${VENDORS.join(", ")}.`),
  ),
  name: v.optional(name),
  api_base: text,
  api_key: text,
  api_key_env: text,
  model: text,
  quirks: v.optional(quirksShape),
  server_command: text,
  max_seq_len: count(64),
  startup_timeout_secs: count(1, 86_400),
});

const SAMPLING = v.object({
  temperature: number,
  top_p: number,
  top_k: number,
  min_p: number,
  repetition_penalty: number,
  frequency_penalty: number,
  presence_penalty: number,
  max_len: count(1),
});

const COMPRESSION = v.object({
  threshold: number,
  inverse_probability: share,
  resummarize_probability: share,
});

const MODEL = v.object({
  provider: v.optional(PROVIDER),
  price: v.optional(priceShape),
  system_prompt_mode: mode,
  max_seq_len: count(64),
  id: ignored,
  builder: ignored,
  path: ignored,
  gguf: ignored,
  isq: ignored,
  dtype: ignored,
  chat_template: ignored,
  loader_type: ignored,
  max_num_seqs: ignored,
  calibration_enabled: ignored,
});

const seconds = (least: number, most: number): v.OptionalSchema<v.GenericSchema<number>, undefined> =>
  v.optional(
    v.pipe(
      v.number(),
      v.check((value) => value >= least && value <= most, `a number of seconds from ${least} to ${most}`),
    ),
  );

const SOURCE = v.object({
  input: name,
  name: v.optional(
    v.pipe(v.string(), v.regex(/^[\p{L}\p{N}][\p{L}\p{N}_-]{0,39}$/u, "up to 40 letters, digits, _ and -")),
  ),
  format: v.optional(v.pipe(v.string(), v.regex(/^\w+$/, "the name of one of ffmpeg's formats"))),
  options: v.optional(
    v.record(
      v.pipe(v.string(), v.regex(/^\w[\w:]*$/, "the name of an option, without its dash")),
      v.union([v.string(), v.number(), v.boolean()]),
    ),
  ),
  listen: flag,
  audio: flag,
  video: flag,
  pause_ms: count(100, 10_000),
  max_speech_secs: seconds(2, 300),
  frame_secs: seconds(0.1, 86_400),
  stall_secs: seconds(0.5, 2000),
  max_backlog: count(1, 1000),
  keep_files: count(1, 10_000),
});

/** The name of a model, or that with settings. */
const modelWith = <Settings extends v.ObjectEntries>(settings: Settings) =>
  v.optional(v.union([name, v.object({ model: name, ...settings })]));

const ROUTE = v.object({
  audio: modelWith({ language: v.optional(name), prompt: text }),
  image: modelWith({ prompt: text, max_len: count(1) }),
});

export const SPEECH_FORMAT = v.picklist(["wav", "mp3", "opus", "aac", "flac"]);

const ANSWER_IN = v.object({
  speech: modelWith({
    voice: v.optional(name),
    instructions: text,
    format: v.optional(SPEECH_FORMAT),
  }),
  image: modelWith({
    size: v.optional(v.pipe(v.string(), v.regex(/^\d+x\d+$/, "a size such as 1024x1024"))),
    quality: v.optional(name),
  }),
});

export const AGENT = v.object({
  host,
  inputs: paths,
  output: paths,
  stream_output: v.optional(name),
  tool_output: v.optional(name),
  system: paths,
  model: text,
  graph: v.optional(name),
  provider: v.optional(PROVIDER),
  route: v.optional(ROUTE),
  answer_in: v.optional(ANSWER_IN),
  prompt: text,
  system_prompt_mode: mode,
  history_limit: count(0),
  prepend_file_metadata: flag,
  enable_thinking: flag,
  allowed_extensions: ignored,
  sampling: v.optional(SAMPLING),
  compression: v.optional(COMPRESSION),
  context_checkpoint_limit: count(0),
  compression_db_path: v.optional(name),
  excluded_from_summary: paths,
  inference_retries: count(0, 20),
  inference_retry_delay_ms: count(0, 600_000),
  enable_oom_recovery: flag,
  tools: names,
  heavy_tools: names,
  consume_tool_calls: flag,
  realtime_audio: flag,
  sources: v.optional(v.union([name, v.array(v.union([name, SOURCE]))])),
  allow_paths: paths,
  allow_commands: v.optional(
    v.union([v.boolean(), v.array(v.union([name, v.pipe(v.array(name), v.minLength(1, "a program"))]))]),
  ),
  allow_shell: v.optional(v.union([v.boolean(), name])),
  approve_tools: v.optional(v.union([v.boolean(), v.array(name)])),
  tool_timeout_secs: count(1, 86_400),
  tool_output_limit: count(100),
  max_tool_rounds: count(1),
  max_cycle_turns: count(1),
  max_interruptions: count(0),
});

export const CONFIG = v.object({
  models: v.optional(v.record(v.string(), MODEL)),
  agents: v.pipe(v.record(v.string(), AGENT), v.description("It has each agent under its name.")),
  sampling: v.optional(SAMPLING),
  compression: v.optional(COMPRESSION),
  settle_ms: count(0, 3_600_000),
  colony: host,
  default_host: host,
  max_spawned_agents: count(0),
  shutdown_on_idle: ignored,
  model_idle_secs: ignored,
});

export type WrittenProvider = v.InferOutput<typeof PROVIDER>;
export type WrittenModel = v.InferOutput<typeof MODEL>;
export type WrittenSource = v.InferOutput<typeof SOURCE>;
export type WrittenAgent = v.InferOutput<typeof AGENT>;
export type WrittenConfig = v.InferOutput<typeof CONFIG>;
