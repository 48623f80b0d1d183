import { EXIT, type ExitCode } from "../../exit-code.ts";
import type { StoreFlags } from "../../flags.ts";
import { table, timestamp } from "../../print/format.ts";
import { note, print, printable, printJson } from "../../print/streams.ts";
import { shownStore } from "../../running/store-address.ts";
import { withTokens } from "../../running/tokens.ts";

export default async function list(flags: StoreFlags & { namespace?: string }): Promise<ExitCode> {
  const found = await withTokens(flags, (tokens) => tokens.list({ namespace: flags.namespace }));
  const rows = found.map(({ id, namespace, staff, createdAt, name = "" }) => [
    id,
    namespace,
    staff ? "yes" : "no",
    timestamp(createdAt),
    name,
  ]);
  if (flags.json) printJson(found);
  else if (rows.length === 0) note(`No tokens found in ${shownStore(flags.store)}.`);
  else print(printable(table([["ID", "NAMESPACE", "STAFF", "CREATED", "NAME"], ...rows]).join("\n")));
  return EXIT.done;
}
