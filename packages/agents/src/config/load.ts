import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { readText } from "@graph/plugin-files";
import { realPath } from "@graph/runtime/internal";
import { type Diagnostic, formatDiagnostic, parseDocument } from "@graph/spec";
import { didYouMean, GraphError } from "@graph/spec/errors";
import { lowerPrice, nearest, Place, readShape, stands } from "@graph/spec/internal";
import { getOwn, isObject, type Json, type JsonObject } from "@graph/spec/json";
import { digest } from "../digest.ts";
import { passwordIn, withBareUrls } from "../sources/secrets.ts";
import { type Agent, agentOf, checkAgent, providersOf } from "./agent.ts";
import { type Placement, placementOf } from "./hosts.ts";
import { checkProvider, serverAdvice } from "./provider.ts";
import { AGENT, CONFIG, type WrittenAgent, type WrittenConfig } from "./shape.ts";

export interface Config {
  path: string;
  /** The folder that its paths start from. */
  dir: string;
  written: WrittenConfig;
  agents: Agent[];
  /** The `api-*` sections, by what follows the dash. */
  sections: Map<string, Json>;
  /** Set if the colony spans machines. */
  placement?: Placement;
  /** What is wrong or missing without stopping the leader, ready to print. */
  warnings: string[];
}

const SECTION = /^api-([\w.-]+)$/;
const SECRET = /((?:key|token|secret|password)\w*["']?\s*:\s*)\S.*/i;

/** Any URL may be a source's, unless it is plainly a model server's. */
const withoutSecrets = (text: string): string =>
  text.replace(/[a-z][a-z\d+]+:\/\/[^\s"']+/gi, (url) =>
    /^https?:\/\/[^@?]*\/v1\W*$/.test(url) ? url : withBareUrls(url),
  );

const APPROVAL_ADVICE = ' To have a person confirm calls, write "approve_tools" in each agent.';

/**
 * What to say about an unknown key. One that seems to ask for approval is an error: ignoring it would let tools run
 * unasked.
 */
function adviceOn(key: string, known: string[]): string {
  const asksApproval = /approv|confirm/i.test(key) || nearest(key, ["approve_tools"]) !== undefined;
  return asksApproval ? APPROVAL_ADVICE : ` It is ignored.${didYouMean(key, known)}`;
}

/** With advice, a key that is nearly right is not read as the right one. */
const IGNORED = Object.assign(adviceOn, { isDeep: true });

function findConfig(given: string | undefined, dir: string): string {
  const inVariable = process.env.AGENTGRAPH_CONFIG;
  const usual = [dir, join(homedir(), ".config/agentgraph")].flatMap((folder) => [
    join(folder, "config.yaml"),
    join(folder, "config.yml"),
  ]);
  const path = inVariable && existsSync(inVariable) ? inVariable : (given ?? usual.find(existsSync));
  if (path !== undefined) return resolve(dir, path);
  throw new GraphError("missing-file", "There is no config.yaml here. Write one, or name it with --config.");
}

/** Throws `invalid-config`, whose message has every error with its line. */
function read<T>(text: string, file: string, check: (value: Json, place: Place) => T): [T, string[]] {
  const { document, diagnostics } = parseDocument(text, file);
  const value = document && check(document.value, Place.top(document, diagnostics));
  const found = diagnostics.filter(stands);
  const isError = ({ severity, code, message }: Diagnostic): boolean =>
    severity === "error" && (code !== "unknown-key" || message.endsWith(APPROVAL_ADVICE));
  const shown = (diagnostic: Diagnostic): string =>
    formatDiagnostic({
      ...diagnostic,
      severity: isError(diagnostic) ? "error" : "warning",
      // The quoted line goes to a log, so a secret in it is cut.
      sourceLine: withoutSecrets(diagnostic.sourceLine).replace(SECRET, "$1…"),
      message: withoutSecrets(diagnostic.message),
      related: undefined,
    });
  if (found.some(isError))
    throw new GraphError("invalid-config", found.filter(isError).map(shown).join("\n"));
  return [value as T, found.map(shown)];
}

export function parseConfig(text: string, file: string, dir: string): Config {
  const [config, warnings] = read(text, file, (value, place) => {
    const found = value === null ? "The file is empty. " : "";
    if (!isObject(value))
      return void place.error("type-mismatch", `${found}A config has "models" and "agents".`);
    const entries = Object.entries(value);
    const rest: JsonObject = Object.fromEntries(entries.filter(([key]) => !SECTION.test(key)));
    const written = readShape<WrittenConfig>(CONFIG, rest, place, IGNORED) as WrittenConfig;
    const agents = Object.entries(written.agents ?? {}).map(([name, each]) =>
      agentOf(name, each, written, dir),
    );
    for (const agent of agents) checkAgent(agent, written, place.at("agents", agent.name));
    for (const [position, [key, model]] of Object.entries(written.models ?? {}).entries()) {
      if (model.price) lowerPrice(model.price, place.at("models", key, "price"));
      if (model.provider) checkProvider(model.provider, place.at("models", key, "provider"));
      else if (
        !agents.some((agent) => agent.model === key) ||
        agents.some((agent) => agent.model === key && agent.unavailable)
      )
        place.at("models", key).warning("no-provider", serverAdvice(key, model, position), { key: true });
    }
    const sections = new Map(
      entries.filter(([key]) => SECTION.test(key)).map(([key, each]) => [key.slice(4), each] as const),
    );
    const placement = placementOf(agents, sections, written, place);
    return { path: file, dir, written, agents, sections, placement };
  });
  return { ...(config as Omit<Config, "warnings">), warnings };
}

export async function readConfig(path: string, dir: string): Promise<Config> {
  return parseConfig(await readText(path), path, dir);
}

/** `dir` is the folder that the paths in it start from. */
export async function loadConfig(path?: string, dir: string = "."): Promise<Config> {
  return readConfig(findConfig(path, resolve(dir)), realPath(resolve(dir)));
}

/** Checks the settings of an agent that is spawned, and so is not in the file. */
export function parseAgent(name: string, given: unknown, { written, dir }: Config): [Agent, string[]] {
  return read(JSON.stringify(given ?? {}, null, 2), name, (value, place) => {
    const made = agentOf(name, readShape<WrittenAgent>(AGENT, value, place, IGNORED) ?? {}, written, dir);
    checkAgent(made, written, place);
    return made;
  });
}

/** The same for configs that differ only in comments, the order of keys, and secrets. */
export function fingerprintOf({ written, sections, placement }: Config): string {
  const inOrder = (key: string, value: Json): Json | undefined => {
    if (typeof value === "string") return SECRET.test(`${key}: x`) ? undefined : withBareUrls(value);
    return isObject(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  };
  const all = [written, Object.fromEntries(sections), Object.fromEntries(placement?.frontEnds ?? [])];
  return digest(JSON.stringify(all, inOrder));
}

/** The sections of the front ends that run on this host. */
export function sectionsOn(host: string | undefined, { sections, placement }: Config): Config["sections"] {
  return new Map([...sections].filter(([name]) => placement?.frontEnds.get(name) === host));
}

/** The config's keys and tokens, as variables whose names make the runtime keep their values out of journals. */
export function secretsOf({ agents, sections }: Config): Record<string, string> {
  const keys = agents
    .flatMap(providersOf)
    .flatMap((provider) => (provider.type === "plugin" ? [] : (provider.apiKey ?? [])));
  const tokens = [...sections.values()]
    .flatMap((section) => (isObject(section) ? Object.entries(section) : []))
    .filter(([key, value]) => SECRET.test(`${key}: x`) && typeof value === "string")
    .map(([key, value]) =>
      key.endsWith("_env") ? (getOwn(process.env, value as string) ?? "") : (value as string),
    );
  const passwords = agents.flatMap(({ sources }) => sources.flatMap(({ input }) => passwordIn(input) ?? []));
  const secrets = [
    ...new Set([...keys, ...tokens, ...passwords.filter((each) => !each.includes("${"))]),
  ].filter(Boolean);
  return Object.fromEntries(secrets.map((secret, position) => [`CONFIG_${position + 1}_API_KEY`, secret]));
}
