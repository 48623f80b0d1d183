import type { LeaderStatus } from "@graph/agents/client";
import { checkLeader, type FollowerFlags, NO_LEADER, tokenHint, tryToTell } from "../../agents/follower.ts";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import { indent, table } from "../../print/format.ts";
import { print, printJson } from "../../print/streams.ts";

export default async function status({ config, json }: FollowerFlags): Promise<ExitCode> {
  await checkLeader({ config });
  const leader = await tryToTell<LeaderStatus>("Status");
  if (json) printJson(leader ?? { pid: null, config: null, agents: [] });
  else if (!leader) print(NO_LEADER);
  else {
    const { pid, config, agents, tokenFile } = leader;
    const rows = agents.map(({ name, state, pending, run = "" }) => [name, state, String(pending), run]);
    print(
      `The leader is process ${pid}, with ${config}.\n`.concat(
        tokenFile ? `${tokenHint(tokenFile)}\n` : "",
        "\n",
        table([["AGENT", "STATE", "UNANSWERED", "RUN"], ...rows]).join("\n"),
      ),
    );
    for (const problem of new Set(agents.flatMap((agent) => agent.problem ?? []))) {
      const names = agents.filter((agent) => agent.problem === problem).map(({ name }) => name);
      print(`\n${names.join(", ")}:\n${indent(problem)}`);
    }
    const turns = agents.flatMap((agent) => [
      agent,
      ...agent.chats.map((chat) => ({ ...chat, name: agent.name })),
    ]);
    for (const { name, run, waiting } of turns) {
      for (const { id, prompt, args, choices } of waiting) {
        const answer = `graph resume ${run} --answer ${id}=${choices.join("|") || "ANSWER"}`;
        print(
          `\n${name} waits:\n${indent([prompt, args && JSON.stringify(args), answer].filter(Boolean).join("\n"))}`,
        );
      }
    }
  }
  return EXIT.done;
}
