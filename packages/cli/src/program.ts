import { Command } from "commander";
import { defineAgents } from "./agents/define.ts";
import { version } from "./assets.ts";
import { defineAuthoring } from "./definitions/authoring.ts";
import { defineBudgets } from "./definitions/budgets.ts";
import { defineIngest, defineMigrate } from "./definitions/data.ts";
import type { Define } from "./definitions/define.ts";
import { defineEval } from "./definitions/evaluating.ts";
import { defineHistory } from "./definitions/history.ts";
import { defineRunning } from "./definitions/running.ts";
import { defineMcp, defineServing } from "./definitions/serving.ts";
import { defineThreads } from "./definitions/threads.ts";
import { defineTokens } from "./definitions/tokens.ts";
import { defineTune } from "./definitions/tuning.ts";
import { defineErase, defineUsage } from "./definitions/usage.ts";
import { EXIT, type ExitCode } from "./exit-code.ts";
import { print } from "./print/streams.ts";

/** Parses the arguments, and loads and runs the one command that they name. */
export async function execute(args: string[], isJson: boolean): Promise<ExitCode> {
  let code: ExitCode = EXIT.done;
  const define: Define = (parent, usage, summary, options, load) => {
    const command = parent.command(usage).description(summary);
    for (const each of options) command.addOption(each);
    // Commander keeps --x and --no-x in one value, so the later would win in silence.
    const seen = new Set<string>();
    for (const each of options) command.on(`option:${each.name()}`, () => seen.add(each.name()));
    command.action(async (...given) => {
      const both = [...seen].find((name) => seen.has(`no-${name}`));
      if (both) command.error(`error: --${both} and --no-${both} cannot be used together. Leave one out.`);
      const [{ default: action }, { loadDotEnv }] = await Promise.all([load(), import("./inputs/dotenv.ts")]);
      await loadDotEnv();
      // The flags were read before .env was.
      for (const each of options) {
        const value = each.envVar && process.env[each.envVar];
        if (value && [undefined, "default"].includes(command.getOptionValueSource(each.attributeName())))
          command.setOptionValueWithSource(each.attributeName(), value, "env");
      }
      code = await action(...(given as never[]));
    });
  };

  if (args[0] === "-V" || args[0] === "--version") print(version());
  else await programOf(define, isJson).parseAsync(args, { from: "user" });
  return code;
}

export function programOf(define: Define, isJson: boolean): Command {
  const program = new Command("graph")
    .description("Runs agent workflows written as YAML graphs.")
    .exitOverride()
    .configureOutput({ outputError: (text, write) => isJson || write(text) })
    .option("-V, --version", "print the version")
    .enablePositionalOptions()
    .addHelpText("after", '\nNew here? Try "graph examples" or "graph init".');
  defineRunning(program, define);
  defineHistory(program.command("runs").description("look at and manage stored runs"), define);
  defineThreads(program.command("threads").description("look at, rewind and delete conversations"), define);
  defineUsage(program, define);
  defineErase(program, define);
  defineTokens(program.command("tokens").description("make, list and revoke the tokens of tenants"), define);
  defineBudgets(program.command("budgets").description("cap what a namespace spends and runs"), define);
  defineMcp(program, define);
  defineServing(program, define);
  defineAuthoring(program, define);
  defineEval(program, define);
  defineTune(program, define);
  defineIngest(program, define);
  defineMigrate(program, define);
  defineAgents(program, define);
  return program;
}
