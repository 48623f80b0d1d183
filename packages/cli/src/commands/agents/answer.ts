import type { LeaderStatus } from "@graph/agents/client";
import { didYouMean, GraphError } from "@graph/spec/errors";
import { checkLeader, type FollowerFlags, tell } from "../../agents/follower.ts";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import { parseAnswers } from "../../inputs/answers.ts";
import { print, printJson } from "../../print/streams.ts";

export default async function answer(name: string, text: string, flags: FollowerFlags): Promise<ExitCode> {
  await checkLeader(flags);
  const { agents, hosts } = await tell<LeaderStatus>("Status");
  const agent = agents.find(
    (each) => each.name === name || [each, ...each.chats].some(({ run }) => run === name),
  );
  if (!agent) {
    const hint = didYouMean(
      name,
      agents.map((each) => each.name),
    );
    throw new GraphError("unknown-agent", `There is no agent or open turn "${name}".${hint}`);
  }
  if (agent.state === "unreachable") {
    const problems = hosts?.find((host) => host.name === agent.host)?.problems ?? [];
    throw new GraphError(
      "host-unreachable",
      [`${name} is on the host "${agent.host}".`, ...problems].join(" "),
    );
  }
  const turns = [agent, ...agent.chats].filter(
    ({ run, waiting }) => waiting.length > 0 && [agent.name, run].includes(name),
  );
  const [turn] = turns;
  if (!turn) throw new GraphError("wait-closed", `${name} waits for no answer.`);
  if (turns.length > 1)
    throw new GraphError(
      "ambiguous-answer",
      `Several turns of ${name} wait. Name one: ${turns.map(({ run }) => run).join(", ")}.`,
    );

  const { run, waiting } = turn;
  const { answer: only, answers = {} } = parseAnswers([text], waiting);
  const [id, answer] = Object.entries(answers)[0] ?? [
    waiting.length === 1 ? waiting[0]?.id : undefined,
    only,
  ];
  if (id === undefined)
    throw new GraphError(
      "ambiguous-answer",
      `Write WAIT=ANSWER, with one of ${waiting.map((wait) => wait.id).join(", ")}.`,
    );
  await tell({ Answer: { run, id, answer } });
  if (flags.json) printJson({ ok: true, run });
  else print(`${agent.name} has the answer.`);
  return EXIT.done;
}
