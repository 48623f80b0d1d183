import { GraphError, messageOf } from "@graph/spec/errors";
import { type Json, mapValues, parseExactJson, toJson } from "@graph/spec/json";
import { type CommandNode, compileText } from "@graph/spec/plan";
import { Commands } from "../jobs/commands.ts";
import type { Job, Work } from "../jobs/job.ts";
import { programVariables } from "../jobs/run-names.ts";
import { resolvePath } from "../models/attachments.ts";
import type { CommandResult } from "../platform/platform.ts";
import { resultCheck } from "./check-result.ts";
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
  const argv = node.command.map(compileText);
  const stdin = compileText(node.stdin ?? "");
  const cwd = compileText(node.cwd ?? "");
  const env = mapValues(node.env ?? {}, compileText);
  const check = resultCheck(node);

  const run = async (job: Job): Promise<Json> => {
    const { visit, services } = job;
    const { environment, extensions } = services;
    const request = {
      argv: argv.map((render) => render(visit)),
      stdin: stdin(visit),
      cwd: node.cwd === undefined ? services.run.start.cwd : resolvePath(job, node.cwd, cwd(visit)),
      env: { ...programVariables(services), ...mapValues(env, (render) => render(visit)) },
    };
    const execute = async (): Promise<CommandResult> => {
      await services.use(Commands).stopped();
      return services.use(Commands).track(extensions.platform.runCommand(request, job.signal), job);
    };
    const result = await job.admission.run(job, execute);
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
      return check(toJson(parseExactJson(stdout, `The output of ${program}`), "The output"));
    } catch (error) {
      const problem = error instanceof SyntaxError ? `${program} did not print JSON: ` : "";
      throw new GraphError("invalid-output", problem + messageOf(error), { stdout, stderr });
    }
  };
  return (job) => job.inTurn(() => run(job));
}
