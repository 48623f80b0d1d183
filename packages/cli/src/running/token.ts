import { quote } from "@graph/runtime/internal";
import { advised, hasCode } from "../errors.ts";
import { shortPath } from "../print/command-line.ts";
import { note } from "../print/streams.ts";

/** False is `--no-token`, and undefined leaves it to the listener to make one. */
export function tokenFrom(flag: string | false | undefined, variable: string): string | false | undefined {
  return flag ?? (process.env[variable] || undefined);
}

export function withTokenAdvice(error: unknown, flag: string | false | undefined, variable: string): unknown {
  if (!hasCode(error, "missing-token")) return error;
  return advised(
    error,
    flag === false ? "Leave out --no-token." : `A token can also be given in ${variable}.`,
  );
}

/** Names the file and never the token, since what is printed may be kept in a log. */
export function explainToken({ token, tokenFile }: { token?: string; tokenFile?: string }): void {
  if (token === undefined)
    note("It has no token, so every user and program on this machine can call it.", "yellow");
  else if (tokenFile === undefined) note('Clients send the token as "Authorization: Bearer TOKEN".');
  else note(`Clients send its token as "Authorization: Bearer $(cat ${quote(shortPath(tokenFile))})"`);
}
