import { type Json, mapTexts } from "@graph/spec/json";
import { fingerprint } from "../fingerprint.ts";
import type { Job } from "../jobs/job.ts";

// A handler's calls are named by what they ask. A name leaves credentials out, since it is stored, and must stay the
// same when one of them changes. Version 1 named them in other ways, and its records must still be found.

export function nameOf<Asked>(
  { visit, services }: Job,
  asked: Asked,
  spell: (asked: Asked) => string,
): string {
  const hidden = services.environment.hide(asked);
  if (hidden === asked || visit.frame.run.start.version > 1) return spell(hidden);
  const plain = spell(asked);
  return visit.records.all().some(({ call }) => call.startsWith(`${plain}#`)) ? plain : spell(hidden);
}

export const digestOf = (asked: unknown): string => fingerprint(JSON.stringify(asked ?? null));

export function nameOfToolCall(job: Job, tool: string, args: Json): string {
  const { visit, services } = job;
  const name = nameOf(job, args, (asked) => `tool:${tool}:${digestOf(asked)}`);
  if (visit.frame.run.start.version > 1) return name;
  // It put `${NAME}` in place of any variable that the graph reads.
  const { variables } = services.environment;
  const fill = (text: string): string =>
    text.replace(/\$\{(\w+)\}/g, (whole, variable) => variables[variable] ?? whole);
  const text = JSON.stringify(args);
  const earlier = visit.records
    .all()
    .find(
      (record) =>
        record.event === "tool_call" &&
        record.key === undefined &&
        record.call.startsWith(`tool:${tool}:`) &&
        JSON.stringify(mapTexts(record.args, fill)) === text,
    );
  return earlier?.call.replace(/#\d+$/, "") ?? name;
}
