import * as v from "valibot";
import { mapValues } from "../json/values.ts";
import type { CommandNode } from "../plan/plan.ts";
import { mediaSchema } from "../schema/media.ts";
import { INTEGER, objectOf, TEXT } from "../typing/type.ts";
import { about, count, fields, key, oneOrMore, strings, text, type Word, word } from "../v1/keys.ts";
import type { NodeType } from "./node-type.ts";

const keys = {
  command: about(
    v.pipe(v.array(word), v.minLength(1, "a list with a program in it")),
    "The program and its arguments.",
  ),
  stdin: key(text, "Text for its standard input."),
  cwd: key(text, "The folder to run it in."),
  env: key(strings, "Variables to add to its environment."),
  output: key(
    v.union([v.literal("media"), fields]),
    "Parse what it prints as JSON with these fields. With `media`, what it prints is a file.",
  ),
  ok_codes: key(oneOrMore(count), "Exit codes that are not a failure. Default [0]."),
};

export const command: NodeType<CommandNode, typeof keys> = {
  keys,
  defaults: { cwd: keys.cwd, env: keys.env, ok_codes: keys.ok_codes },
  failsByItself: true,

  lower(reader) {
    const env = reader.template<Record<string, Word>>("env");
    const printsFile = reader.keys.output === "media";
    if (reader.choices && (printsFile || !reader.keys.output))
      reader.missing(
        'A command chooses by printing JSON, so it needs "output". To branch on its exit code, add a gate.',
      );
    return {
      type: "command",
      command: (reader.template<Word[]>("command") ?? []).map(String),
      stdin: reader.template("stdin"),
      cwd: reader.template("cwd"),
      env: env && mapValues(env, String),
      output: printsFile ? mediaSchema() : reader.resultFields("output"),
      okCodes: [reader.keys.ok_codes ?? 0].flat(),
    };
  },

  resultType: ({ output }) => output ?? objectOf({ stdout: TEXT, stderr: TEXT, code: INTEGER }),

  modelCalls: null,
  hasEffects: () => true,

  brackets: [">", "]"],
};
