import type { FormatHandler } from "@graph/runtime";

/** Handlers whose module loads when the first of them runs, so that a graph in another format never pays for it. */
export function lazyHandlers<Name extends string>(
  names: readonly Name[],
  load: () => Promise<Record<Name, FormatHandler>>,
): Record<string, FormatHandler> {
  let loading: ReturnType<typeof load> | undefined;
  const lazy =
    (name: Name): FormatHandler =>
    async (config, context) => {
      loading ??= load();
      return (await loading)[name](config, context);
    };
  return Object.fromEntries(names.map((name) => [name, lazy(name)]));
}
