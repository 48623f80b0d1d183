import { EXIT, type ExitCode } from "../../exit-code.ts";
import type { StoreFlags } from "../../flags.ts";
import { budgetTable } from "../../print/budgets.ts";
import { note, print, printable, printJson } from "../../print/streams.ts";
import { withRuntime } from "../../running/runtime.ts";
import { shownStore } from "../../running/store-address.ts";

export default async function list(flags: StoreFlags): Promise<ExitCode> {
  const found = await withRuntime(flags, ({ budgets }) => budgets.list());
  if (flags.json) printJson(found);
  else if (found.length === 0) note(`No budgets found in ${shownStore(flags.store)}.`);
  else print(printable(budgetTable(found)));
  return EXIT.done;
}
