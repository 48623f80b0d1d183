import { EXIT, type ExitCode } from "../../exit-code.ts";
import { table, timestamp } from "../../print/format.ts";
import { note, print, printable, printJson } from "../../print/streams.ts";
import { shownStore } from "../../running/store-address.ts";
import { type ThreadFlags, withThreads } from "../../running/threads.ts";

export default async function list(
  flags: ThreadFlags & { graph?: string; limit: number },
): Promise<ExitCode> {
  const { graph, limit } = flags;
  const [found, hasMocks] = await withThreads(flags, async ({ threads }, place) => {
    const page = await threads.list({ ...place, graph, limit: limit + 1 });
    const mocks = page.length > 0 ? [] : await threads.list({ ...place, graph, mock: true, limit: 1 });
    return [page, mocks.length > 0] as const;
  });
  const threads = found.slice(0, limit);
  if (flags.json) printJson(threads);
  else if (found.length === 0)
    note(
      `No threads found in ${shownStore(flags.store)}.${hasMocks ? " Mock runs have some: add --mock." : ""}`,
    );
  else {
    const rows = threads.map(({ id, graph, updatedAt }) => [
      id,
      graph,
      updatedAt > 0 ? timestamp(updatedAt) : "",
    ]);
    print(printable(table([["THREAD", "GRAPH", "LAST RUN"], ...rows]).join("\n")));
  }
  if (found.length > limit) note(`These are the latest ${limit}. Raise --limit for more.`, "dim");
  return EXIT.done;
}
