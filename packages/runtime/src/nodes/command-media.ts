import { GraphError } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import { type CommandNode, holdsMedia, isMedia, isMediaSchema } from "@graph/spec/plan";
import type { Job } from "../jobs/job.ts";
import { checkMediaSize } from "../media/content.ts";
import { CommandFiles } from "../media/for-commands.ts";
import { takeIn } from "../media/of-job.ts";
import type { Command, CommandResult } from "../platform/platform.ts";

/** The values of the parts of each template, where a command's own request has their text. */
export interface Rendered {
  argv: Json[][];
  stdin: Json[];
  env: Record<string, Json[]>;
}

/** The steps of any command node. */
export interface Steps {
  execute(request: Command, signal?: AbortSignal): Promise<CommandResult>;
  /** Throws if the program has failed. `take` may replace parts of the JSON that it printed. */
  conclude(result: CommandResult, take?: (printed: Json) => Promise<Json>): Promise<Json>;
}

const MOST_STDERR_CHARS = 65_536;

/** Runs a command that takes or gives media. */
export function runWithMedia(
  job: Job,
  { output }: CommandNode,
  plain: Command,
  rendered: Rendered,
  steps: Steps,
): Promise<Json> {
  return CommandFiles.during(job.services.extensions.platform, job.media, async (files) => {
    const argv = [];
    for (const parts of rendered.argv) argv.push(...(await files.words(parts)));
    const env = { ...plain.env, ...files.variables };
    for (const [name, parts] of Object.entries(rendered.env))
      env[name] = (await files.words(parts)).join(" ");
    const [only, another] = rendered.stdin;
    const stdin = isMedia(only) && another === undefined ? await files.bytesOf(only) : plain.stdin;
    const request = { ...plain, argv, env, stdin };
    if (isMediaSchema(output)) return printedFile(job, request, steps);
    const take = async (printed: Json): Promise<Json> =>
      output && holdsMedia(output)
        ? takeIn(job, output, await files.storeNamed(output, printed), "The output", "invalid-output")
        : printed;
    return steps.conclude(await steps.execute(request), take);
  });
}

/** For `output: media`, where all that it prints is the file. */
async function printedFile(job: Job, request: Command, { execute, conclude }: Steps): Promise<Json> {
  const pieces: Uint8Array<ArrayBuffer>[] = [];
  const [decoder, tooMuch] = [new TextDecoder(), new AbortController()];
  let [size, stderr] = [0, ""];
  const onOutput: Command["onOutput"] = (stream, bytes) => {
    if (stream === "stderr")
      stderr = (stderr + decoder.decode(bytes, { stream: true })).slice(-MOST_STDERR_CHARS);
    else if (!tooMuch.signal.aborted) {
      size += bytes.length;
      pieces.push(bytes as Uint8Array<ArrayBuffer>);
      try {
        checkMediaSize(size, `What "${request.argv[0]}" has printed so far`);
      } catch (error) {
        tooMuch.abort(error);
      }
    }
  };
  const result = await execute({ ...request, onOutput }, AbortSignal.any([job.signal, tooMuch.signal]));
  return conclude({ ...result, stderr, stdout: "" }, async () => {
    if (size > 0) return job.media.put(new Blob(pieces));
    throw new GraphError(
      "invalid-output",
      `"${request.argv[0]}" printed nothing, and its "output" is media.`,
    );
  });
}
