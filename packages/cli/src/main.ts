#!/usr/bin/env node
import { CommanderError } from "commander";
import { EXIT, type ExitCode } from "./exit-code.ts";
import { flush } from "./print/streams.ts";
import { execute } from "./program.ts";

async function main(args: string[]): Promise<ExitCode> {
  // Known before parsing, since a mistake in the arguments is reported as JSON too.
  const isJson = args.includes("--json");
  try {
    return await execute(args, isJson);
  } catch (error) {
    const isPrinted = error instanceof CommanderError && (error.exitCode === 0 || !isJson);
    if (isPrinted) return error.exitCode === 0 ? EXIT.done : EXIT.invalid;
    return (await import("./errors.ts")).reportError(error, isJson);
  }
}

const code = await main(process.argv.slice(2));
const isWritten = await flush();
// A graph's code may have left a timer or a socket open.
process.exit(isWritten ? code : EXIT.failed);
