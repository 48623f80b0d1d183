import type { Diagnostic } from "@graph/spec";
import { join } from "pathe";
import { missingExportWarning } from "../edited-files.ts";
import type { OutputFile } from "../file.ts";
import type { TargetInput } from "../target.ts";
import type { Layout } from "./layout.ts";
import { appended, mayDefine } from "./source.ts";
import { stateSource } from "./state-file.ts";
import { type Stub, stubModule, stubsOf } from "./stubs.ts";

function describe(stubs: readonly Stub[]): string {
  const roles = [...new Set(stubs.map(({ role }) => role))];
  const what = stubs.length === 1 ? `The ${roles[0]} ${stubs[0]?.name}` : `The ${roles.join("s and ")}s`;
  return `${what}. This file is yours: a compile does not change it.`;
}

/** The state and the stubs of one agent, given what the output folder already has of them. */
export async function handwrittenFiles(
  layout: Layout,
  { existing, options: { extend, out = "." } }: TargetInput,
): Promise<{ files: OutputFile[]; diagnostics: Diagnostic[] }> {
  const state = await existing(layout.state.path);
  const content = stateSource(layout, state, extend);
  const files: OutputFile[] = [
    { path: layout.state.path, content, kind: "stub", revises: content !== state },
  ];
  const diagnostics: Diagnostic[] = [];

  const stubs = [...stubsOf(layout)];
  const texts = await Promise.all(stubs.map(([path]) => existing(path)));
  for (const [at, [path, all]] of stubs.entries()) {
    const text = texts[at];
    const lacking = text === undefined ? [] : all.filter(({ name }) => !mayDefine(text, name));
    if (text !== undefined && lacking.length > 0 && extend) {
      files.push({ path, content: appended(text, stubModule(all, lacking)), kind: "stub", revises: true });
      continue;
    }
    files.push({ path, content: stubModule(all).render(describe(all)), kind: "stub" });
    for (const { role, name } of lacking)
      diagnostics.push(missingExportWarning(join(out, path), text ?? "", role, name));
  }
  return { files, diagnostics };
}
