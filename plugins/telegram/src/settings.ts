import { checkConfig } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import { getOwn, type Json, toText } from "@graph/spec/json";

export interface Settings {
  bot_token: string;
  api_root: string;
  default_agent: string;
  user_agents: Record<string, string>;
  group_agents: Record<string, string>;
  channel_agents: Record<string, string>;
  allowed_users: number[];
  privileged_users: number[];
  stream_poll_interval_ms: number;
}

export function settingsOf(section: unknown): Settings {
  const text = { type: "string" };
  const agents = { type: "object", additionalProperties: text, default: {} };
  const users = { type: "array", items: { type: ["integer", "string"], pattern: "^\\d+$" }, default: [] };
  const given = Object.fromEntries(Object.entries(Object(section)).filter(([, value]) => value !== null));
  // Made text first, or the error about its type would quote the token.
  if ("bot_token" in given) given.bot_token = toText(given.bot_token as Json);
  const settings = checkConfig<Settings & { bot_token_env?: string }>("api-telegram", given, {
    enabled: { type: "boolean" },
    bot_token: text,
    bot_token_env: text,
    api_root: { ...text, default: "https://api.telegram.org" },
    default_agent: { ...text, default: "api" },
    user_agents: agents,
    group_agents: agents,
    channel_agents: agents,
    allowed_users: users,
    privileged_users: users,
    stream_poll_interval_ms: { type: "integer", minimum: 0, default: 2000 },
  });
  const token = (settings.bot_token ?? getOwn(process.env, settings.bot_token_env ?? "") ?? "").trim();
  if (!/^[\w:-]+$/.test(token)) {
    throw new GraphError(
      "invalid-config",
      'Add the token that @BotFather gave you as "bot_token", or the name of its variable as "bot_token_env", and your user id under "allowed_users".',
    );
  }
  const privileged = settings.privileged_users.map(Number);
  return {
    ...settings,
    bot_token: token,
    api_root: settings.api_root.replace(/\/+$/, ""),
    allowed_users: [...settings.allowed_users.map(Number), ...privileged],
    privileged_users: privileged,
  };
}

export function agentFor(settings: Settings, { id, type }: { id: number; type: string }): string {
  const { user_agents, channel_agents, group_agents, default_agent } = settings;
  return (
    (type === "private" ? user_agents : type === "channel" ? channel_agents : group_agents)[id] ??
    default_agent
  );
}
