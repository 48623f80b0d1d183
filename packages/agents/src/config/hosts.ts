import { hostname } from "node:os";
import { didYouMean, GraphError } from "@graph/spec/errors";
import type { Place } from "@graph/spec/internal";
import { isObject, type Json } from "@graph/spec/json";
import type { Agent } from "./agent.ts";
import { HOST_NAME, HOST_NAME_RULE, type WrittenConfig } from "./shape.ts";

/** Where the parts of a colony run, if it spans machines. */
export interface Placement {
  colony: string;
  hosts: string[];
  /** The host of each `api-*` section. */
  frontEnds: Map<string, string>;
}

/** Undefined if no agent has a host. Otherwise it takes `host` out of each section, since the front end has no such key. */
export function placementOf(
  agents: readonly Agent[],
  sections: Map<string, Json>,
  { colony = "default", default_host: usual }: WrittenConfig,
  place: Place,
): Placement | undefined {
  const hosts = new Set([usual ?? [], agents.flatMap(({ host }) => host ?? [])].flat());
  if (hosts.size === 0) return undefined;
  const missing = (what: string, at: Place): void =>
    void at.error(
      "missing-key",
      `${what} needs a "host", since this colony spans machines. Give it one, or set "default_host" at the top.`,
      { key: true },
    );
  for (const { name, host } of agents) if (host === undefined) missing(`"${name}"`, place.at("agents", name));

  const frontEnds = new Map<string, string>();
  for (const [name, section] of sections) {
    const { host = usual, ...rest } = isObject(section) ? section : {};
    if (isObject(section)) sections.set(name, rest);
    if (rest.enabled === false) continue;
    if (host === undefined) missing(`api-${name}`, place.at(`api-${name}`));
    else if (typeof host === "string" && HOST_NAME.test(host)) frontEnds.set(name, host);
    else place.at(`api-${name}`, "host").error("invalid-value", `"host" must be ${HOST_NAME_RULE}.`);
  }
  return { colony, hosts: [...new Set([...hosts, ...frontEnds.values()])].sort(), frontEnds };
}

/** Which of the config's hosts this leader is: the one that it was told, or else the one named after the machine. */
export function hostHere(placement: Placement | undefined, given: string | undefined): string | undefined {
  if (!placement) {
    if (given === undefined) return undefined;
    throw new GraphError(
      "unknown-host",
      `This leader is to be the host "${given}", but no agent in the config has a "host".`,
    );
  }
  const { hosts } = placement;
  const machine = hostname().toLowerCase();
  const found =
    given === undefined
      ? (hosts.find((host) => host.toLowerCase() === machine) ??
        hosts.find((host) => host.toLowerCase() === machine.split(".")[0]))
      : hosts.find((host) => host === given);
  if (found !== undefined) return found;
  const problem =
    given === undefined
      ? `This machine is called "${machine}", and the config has no such host.`
      : `The config has no host "${given}".${didYouMean(given, hosts)}`;
  throw new GraphError(
    "unknown-host",
    `${problem} Say which one this is, with --host or GRAPH_HOST: ${hosts.join(", ")}.`,
  );
}
