import { EXIT, type ExitCode } from "../../exit-code.ts";
import type { StoreFlags } from "../../flags.ts";
import { print, printable, printJson } from "../../print/streams.ts";
import { withTokens } from "../../running/tokens.ts";

export default async function revoke(given: string, flags: StoreFlags): Promise<ExitCode> {
  const { id, namespace } = await withTokens(flags, (tokens) => tokens.revoke(given));
  if (flags.json) printJson({ revoked: id, namespace });
  else print(printable(`Revoked token ${id} of the namespace "${namespace}".`));
  return EXIT.done;
}
