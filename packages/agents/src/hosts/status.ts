import { messageOf } from "@graph/spec/errors";
import type { AgentStatus, HostStatus, LeaderStatus } from "../socket/client.ts";
import { within } from "../within.ts";
import type { Hosts } from "./hosts.ts";

const LONGEST_WAIT_MS = 3000;

/** What one leader knows first-hand. */
export interface Report {
  agents: AgentStatus[];
  /** By the host that they are for. */
  undelivered: Record<string, number>;
  problems: string[];
}

export function reportOf({ exchange }: Hosts, { agents }: LeaderStatus): Report {
  return { agents, undelivered: exchange.undelivered(), problems: exchange.problems };
}

/** A text says why there is none. */
async function askForReport({ calls, roster }: Hosts, host: string): Promise<Report | string> {
  const giveUp = new AbortController();
  const asking = calls.call<Report>(host, "Report", null, { signal: giveUp.signal });
  const report = await within(
    LONGEST_WAIT_MS,
    asking.catch((error) => roster.whyUnreachable(host) ?? messageOf(error)),
  );
  giveUp.abort();
  return report ?? `it has not answered within ${LONGEST_WAIT_MS / 1000} s`;
}

/** Adds the other hosts to this leader's status. The agents of one that does not answer are `unreachable`. */
export async function statusOfAll(hosts: Hosts, asked: Promise<LeaderStatus>): Promise<LeaderStatus> {
  const { host: here } = hosts.roster;
  const others = hosts.names.map(async (host) => [host, await askForReport(hosts, host)] as const);
  const own = await asked;
  const reports = [[here, reportOf(hosts, own)] as const, ...(await Promise.all(others))];
  const agents = reports.flatMap(([host, report]): AgentStatus[] =>
    typeof report === "string"
      ? (hosts.elsewhere.get(host) ?? []).map(({ name }) => ({
          ...{ name, host, state: "unreachable" as const },
          ...{ pending: 0, setAside: [], waiting: [], chats: [] },
        }))
      : report.agents.map((agent) => ({ ...agent, host })),
  );
  const statuses = reports.map(([name, report]): HostStatus => {
    const isUp = typeof report !== "string";
    const differs = `Its config differs from that of "${here}". Copy the file to each machine, and reload.`;
    return {
      name,
      state: isUp ? "up" : "unreachable",
      undelivered: reports.reduce(
        (sum, [, each]) =>
          sum +
          (typeof each !== "string" && Object.hasOwn(each.undelivered, name)
            ? (each.undelivered[name] ?? 0)
            : 0),
        0,
      ),
      problems: isUp
        ? [...(hosts.differs(name) ? [differs] : []), ...report.problems]
        : [`It cannot be reached: ${report}.`],
    };
  });
  return { ...own, agents, host: here, hosts: statuses };
}
