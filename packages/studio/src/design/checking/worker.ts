import { formats } from "@graph/formats/spec";
import { bounds, check, parseDocument } from "@graph/spec";
import { messageOf } from "@graph/spec/errors";
import type { Answer, Question } from "./checker.ts";
import { pathAt, pathNaming } from "./path-at.ts";

async function answer({ text, file, references, verdict }: Question): Promise<Answer> {
  const unread: string[] = [];
  const read = (path: string): string | undefined => {
    if (!references.has(path)) unread.push(path);
    return references.get(path) ?? undefined;
  };
  const { plan, diagnostics } = verdict ?? (await check(text, { file, read, formats }));
  const document = diagnostics.length > 0 ? parseDocument(text, file).document : undefined;
  const problems = diagnostics.map((diagnostic) => {
    const here = [diagnostic, ...(diagnostic.related ?? [])].find((place) => place.file === file);
    const path =
      document && (here ? pathAt(document, here) : pathNaming(document.value, file, diagnostic.file));
    return { ...diagnostic, path };
  });
  return { text, problems, plan: plan ?? undefined, bounds: plan ? bounds(plan) : undefined, unread };
}

addEventListener("message", ({ data }: MessageEvent<Question>) => {
  answer(data).then(postMessage, (error: unknown) => postMessage({ failure: messageOf(error) }));
});
