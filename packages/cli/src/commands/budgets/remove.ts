import { GraphError } from "@graph/runtime";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import type { StoreFlags } from "../../flags.ts";
import { print, printable, printJson } from "../../print/streams.ts";
import { withRuntime } from "../../running/runtime.ts";
import { shownStore } from "../../running/store-address.ts";

export default async function remove(namespace: string, flags: StoreFlags): Promise<ExitCode> {
  if (!(await withRuntime(flags, ({ budgets }) => budgets.remove(namespace))))
    throw new GraphError(
      "invalid-call",
      `The namespace "${namespace}" has no budget in ${shownStore(flags.store)}. "graph budgets list" shows those that have.`,
    );
  if (flags.json) printJson({ removed: namespace });
  else print(printable(`Removed the budget of "${namespace}".`));
  return EXIT.done;
}
