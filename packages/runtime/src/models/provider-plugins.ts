import { GraphError } from "@graph/spec/errors";
import type { JsonObject } from "@graph/spec/json";
import type { ModelEntry } from "@graph/spec/plan";
import type { Provider } from "../extensions/provider.ts";
import type { Services } from "../jobs/services.ts";
import { startPlugin } from "../plugins.ts";
import { withStream } from "./with-stream.ts";

export type ModelServices = Pick<Services, "environment" | "extensions" | "resolve">;

type Source = NonNullable<ModelEntry["source"]>;

/** It speaks to `ag-provider-*` executables, and is found like any other plugin. */
const PROCESS_PLUGIN = "@graph/providers/process";

/** Each run starts its own, since the settings may read that run's environment. */
const started = new WeakMap<ModelServices["environment"], Map<string, Promise<Provider>>>();

export function providerFrom(services: ModelServices, source: Source): Promise<Provider> {
  const providers = started.get(services.environment) ?? new Map<string, Promise<Provider>>();
  started.set(services.environment, providers);
  const key = JSON.stringify(source);
  let provider = providers.get(key);
  if (!provider) {
    provider = start(services, source);
    providers.set(key, provider);
    // A retry should try to start it again.
    provider.catch(() => providers.delete(key));
  }
  return provider;
}

async function start(services: ModelServices, source: Source): Promise<Provider> {
  const { environment, extensions } = services;
  const [named, given] = [environment.expand(source.name), environment.expand(source.config ?? {})];
  const [name, config]: [string, JsonObject] =
    source.kind === "command" ? [PROCESS_PLUGIN, { ...given, command: named }] : [named, given];
  const context = { dir: services.resolve(source.dir), env: environment.variables };
  const made = withStream(await startPlugin(extensions.platform, name, config, context));
  if (typeof made.name === "string" && typeof made.stream === "function") return made as unknown as Provider;
  const advice =
    "tools" in made && Array.isArray(made.tools)
      ? 'It has tools, so name it under "tools".'
      : 'It must give a "name" and a "stream", "transcribe" or "generate" function.';
  throw new GraphError("invalid-plugin", `"${name}" is not a provider plugin. ${advice}`);
}
