import { GraphError, messageOf } from "@graph/spec/errors";
import type { JsonObject } from "@graph/spec/json";
import type { Platform } from "./platform/platform.ts";

type Factory = (config: JsonObject, context: object) => unknown;

const isPath = (name: string): boolean => /^(\.\.?|[A-Za-z]:)?[/\\]/.test(name);

export function checkVersion(kind: string, { apiVersion }: { apiVersion: unknown }): void {
  const version = kind === "store" ? 2 : 1;
  if (apiVersion === version) return;
  const advice =
    kind === "store" && apiVersion === 1
      ? ' Upgrade its package. If you wrote it, follow "Upgrading a store" in the changelog of @graph/runtime.'
      : "";
  throw new GraphError(
    "invalid-call",
    `This runtime takes a ${kind} with apiVersion: ${version}, and was given one with ${apiVersion}.${advice}`,
  );
}

/** The default export of the package or file that a graph in `dir` names with `plugin`. */
export async function loadPlugin(platform: Platform, name: string, dir: string): Promise<Factory> {
  const loading = isPath(name)
    ? platform.importModule(platform.resolve(dir, name))
    : platform.importPackage(name, dir);
  const { default: exported } = await loading.catch((error: unknown) => {
    throw GraphError.is(error)
      ? error
      : new GraphError("invalid-module", `Cannot load "${name}": ${messageOf(error)}`);
  });
  // A module that was compiled to CommonJS has its own default one level down.
  const factory = (exported as { default?: unknown } | undefined)?.default ?? exported;
  if (typeof factory === "function") return factory as Factory;
  throw new GraphError("invalid-plugin", `"${name}" is not a plugin: its default export must be a function.`);
}

export async function startPlugin(
  platform: Platform,
  name: string,
  config: JsonObject,
  context: { dir: string },
): Promise<Record<string, unknown>> {
  const factory = await loadPlugin(platform, name, context.dir);
  let made: Record<string, unknown> | undefined;
  try {
    made = (await factory(config, context)) as typeof made;
  } catch (error) {
    if (GraphError.is(error)) throw error;
    throw new GraphError("plugin-failed", `The plugin "${name}" could not start: ${messageOf(error)}`);
  }
  if (made?.apiVersion === 1) return made;
  throw new GraphError(
    "invalid-plugin",
    `This runtime takes plugins with apiVersion: 1, and "${name}" gave ${made?.apiVersion ?? "none"}.`,
  );
}
