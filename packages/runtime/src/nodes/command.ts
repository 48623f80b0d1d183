import { GraphError, messageOf } from "@graph/spec/errors";
import { type Json, mapValues, parseExactJson, toJson } from "@graph/spec/json";
import {
  type CommandNode,
  compileParts,
  compileText,
  holdsMedia,
  isMedia,
  isMediaSchema,
  joinParts,
} from "@graph/spec/plan";
import { Commands } from "../jobs/commands.ts";
import type { Job, Work } from "../jobs/job.ts";
import { programVariables } from "../jobs/run-names.ts";
import { resolvePath } from "../models/attachments.ts";
import { resultCheck } from "./check-result.ts";
import type { Steps } from "./command-media.ts";
import { exitMessage } from "./exit-message.ts";
import type { NodeType } from "./node-type.ts";

export const command: NodeType<CommandNode> = {
  prepare,
  behaviour: ({ okCodes: [code = 0] }) => ({
    runs: "process",
    mocks: "result",
    hasEffects: true,
    placeholder: (path) => ({ stdout: `(${path})`, stderr: "", code }),
  }),
};

function prepare(node: CommandNode): Work {
  const argv = node.command.map(compileParts);
  const stdin = compileParts(node.stdin ?? "");
  const cwd = compileText(node.cwd ?? "");
  const env = mapValues(node.env ?? {}, compileParts);
  const check = resultCheck(node);
  const givesMedia = holdsMedia(node.output);

  const run = async (job: Job): Promise<Json> => {
    const { visit, services } = job;
    const { environment, extensions } = services;
    const rendered = {
      argv: argv.map((render) => render(visit)),
      stdin: stdin(visit),
      env: mapValues(env, (render) => render(visit)),
    };
    const request = {
      argv: rendered.argv.map(joinParts),
      stdin: joinParts(rendered.stdin),
      cwd: node.cwd === undefined ? services.run.start.cwd : resolvePath(job, node.cwd, cwd(visit)),
      env: { ...programVariables(services), ...mapValues(rendered.env, joinParts) },
    };
    const execute: Steps["execute"] = async (command, signal = job.signal) => {
      await services.use(Commands).stopped();
      return services.use(Commands).track(extensions.platform.runCommand(command, signal), job);
    };
    const conclude: Steps["conclude"] = async (result, take) => {
      const { stdout, stderr, code } = result;
      const program = `"${request.argv[0]}"`;
      if (!node.okCodes.includes(code)) {
        throw new GraphError(
          "command-failed",
          exitMessage(String(request.argv[0]), code, environment.hide(stderr.trim() || stdout.trim())),
          { stdout, stderr },
        );
      }
      if (!node.output) return Object.freeze(result);
      try {
        const printed = isMediaSchema(node.output)
          ? null
          : parseExactJson(stdout, `The output of ${program}`);
        return check(toJson(take ? await take(printed) : printed, "The output"));
      } catch (error) {
        const problem = error instanceof SyntaxError ? `${program} did not print JSON: ` : "";
        throw new GraphError("invalid-output", problem + messageOf(error), { stdout, stderr });
      }
    };
    const parts = [...rendered.argv, rendered.stdin, ...Object.values(rendered.env)];
    if (!givesMedia && !parts.flat(2).some(isMedia))
      return conclude(await job.admission.run(job, () => execute(request)));
    // In its slot, so that a map has the files of only a few items on disk at once.
    return job.admission.run(job, async () =>
      (await import("./command-media.ts")).runWithMedia(job, node, request, rendered, { execute, conclude }),
    );
  };
  return (job) => job.inTurn(() => run(job));
}
