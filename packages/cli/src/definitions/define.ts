import { type Command, Option } from "commander";
import type { ExitCode } from "../exit-code.ts";

/** Takes the command's arguments, then its flags. */
type Action = (...args: never[]) => Promise<ExitCode>;
export type Define = (
  parent: Command,
  usage: string,
  summary: string,
  options: Option[],
  load: () => Promise<{ default: Action }>,
) => void;

export const option = (spelling: string, description: string): Option => new Option(spelling, description);
