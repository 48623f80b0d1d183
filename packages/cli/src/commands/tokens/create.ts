import { EXIT, type ExitCode } from "../../exit-code.ts";
import type { StoreFlags } from "../../flags.ts";
import { note, print, printable, printJson } from "../../print/streams.ts";
import { shownStore } from "../../running/store-address.ts";
import { withTokens } from "../../running/tokens.ts";

export default async function create(
  flags: StoreFlags & { namespace: string; name?: string; staff?: boolean },
): Promise<ExitCode> {
  const { namespace, name, staff } = flags;
  const made = await withTokens(flags, (tokens) => tokens.create({ namespace, name, staff }));
  if (flags.json) printJson(made);
  else {
    print(made.token);
    const place = `for the namespace "${namespace}", in ${shownStore(flags.store)}`;
    note(printable(`Made token ${made.id} ${place}. Keep it now: it cannot be shown again.`));
  }
  if (namespace === "default") note("It sees every run that was started without a namespace.", "yellow");
  return EXIT.done;
}
