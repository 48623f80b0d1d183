import type { AgentStatus, HostStatus, LeaderStatus } from "@graph/agents/client";
import { quote } from "@graph/runtime/internal";
import { checkLeader, type FollowerFlags, NO_LEADER, tokenHint, tryToTell } from "../../agents/follower.ts";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import { indent, table } from "../../print/format.ts";
import { print, printJson } from "../../print/streams.ts";

const MOST_LISTED = 20;

function setAsideBy({ name, setAside }: AgentStatus): string {
  const lines = setAside.slice(0, MOST_LISTED).map(({ path, problem }) => `${path}\n${indent(problem)}`);
  if (setAside.length > MOST_LISTED)
    lines.push(`and ${setAside.length - MOST_LISTED} more, which --json lists`);
  lines.push(
    `To go on from the failure: graph agents retry ${quote(name)} [FILE]`,
    "To start from the beginning, as after an edit to a graph, add --fresh.",
  );
  return `\n${name} has set aside:\n${indent(lines.join("\n"))}`;
}

function sourcesOf({ name, sources = [] }: AgentStatus): string {
  const lines = sources.map(({ name, state, problem, dropped: { utterances, frames } }) =>
    [
      `${name}: ${state === "waiting" ? "waiting for a sender" : state}`,
      utterances + frames > 0 && indent(`Dropped while behind: utterances ${utterances}, frames ${frames}`),
      problem && indent(problem),
    ]
      .filter(Boolean)
      .join("\n"),
  );
  return `\nSources of ${name}:\n${indent(lines.join("\n"))}`;
}

function hostsIn(hosts: readonly HostStatus[], here: string | undefined): string {
  const rows = hosts.map(({ name, state, undelivered }) => [
    name,
    name === here ? "this one" : state,
    String(undelivered),
  ]);
  const problems = hosts.flatMap(({ name, problems }) =>
    problems.length > 0 ? `\n${name}:\n${indent(problems.join("\n"))}` : [],
  );
  return ["", ...table([["HOST", "STATE", "FILES ON THE WAY"], ...rows]), ...problems].join("\n");
}

export default async function status({ config, json }: FollowerFlags): Promise<ExitCode> {
  await checkLeader({ config });
  const leader = await tryToTell<LeaderStatus>("Status");
  if (json) printJson(leader ?? { pid: null, config: null, agents: [] });
  else if (!leader) print(NO_LEADER);
  else {
    const { pid, config, agents, tokenFile, hosts } = leader;
    const ofHosts = (cell = ""): string[] => (hosts ? [cell] : []);
    const rows = agents.map(({ name, host, state, pending, run = "" }) => [
      ...[name, ...ofHosts(host), state],
      ...[state === "unreachable" ? "" : String(pending), run],
    ]);
    print(
      `The leader is process ${pid}, with ${config}.\n`.concat(
        tokenFile ? `${tokenHint(tokenFile)}\n` : "",
        "\n",
        table([["AGENT", ...ofHosts("HOST"), "STATE", "UNANSWERED", "RUN"], ...rows]).join("\n"),
      ),
    );
    if (hosts) print(hostsIn(hosts, leader.host));
    for (const agent of agents) if (agent.sources) print(sourcesOf(agent));
    for (const agent of agents) if (agent.setAside?.length) print(setAsideBy(agent));
    for (const notice of new Set(agents.flatMap(({ notices = [] }) => notices))) print(`\n${notice}`);
    // The list has named that failure already.
    const others = agents.flatMap(({ problem, setAside = [] }) =>
      problem === undefined || setAside.some(({ path }) => problem.includes(path)) ? [] : problem,
    );
    for (const problem of new Set(others)) {
      const names = agents.filter((agent) => agent.problem === problem).map(({ name }) => name);
      print(`\n${names.join(", ")}:\n${indent(problem)}`);
    }
    for (const { name, state, pending } of agents)
      if (state === "failed" && pending > 0)
        print(`\n${name} keeps its unanswered files, and tries again by itself.`);
    const turns = agents.flatMap((agent) => [
      agent,
      ...agent.chats.map((chat) => ({ ...chat, name: agent.name })),
    ]);
    for (const { name, run, waiting } of turns) {
      for (const { id, prompt, args, choices } of waiting) {
        const command = hosts ? `graph agents answer ${run}` : `graph resume ${run} --answer`;
        const answer = `${command} ${id}=${choices.join("|") || "ANSWER"}`;
        print(
          `\n${name} waits:\n${indent([prompt, args && JSON.stringify(args), answer].filter(Boolean).join("\n"))}`,
        );
      }
    }
  }
  return EXIT.done;
}
