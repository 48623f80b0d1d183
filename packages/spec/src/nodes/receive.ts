import * as v from "valibot";
import type { ReceiveNode } from "../plan/plan.ts";
import { ANY } from "../typing/type.ts";
import { withChoice } from "../v1/inference.ts";
import { about, fields, key } from "../v1/keys.ts";
import type { NodeType } from "./node-type.ts";

/** It is a part of an address and a word on a command line. */
const name = v.pipe(
  v.string(),
  v.regex(
    /^\w[\w.-]{0,99}$/,
    'a name of up to 100 letters, digits, "_", "-" and ".", such as payment.settled',
  ),
);

const keys = {
  signal: about(name, "The name of the signal that it waits for."),
  output: key(fields, "The fields of the signal's data."),
};

export const receive: NodeType<ReceiveNode, typeof keys> = {
  keys,
  failsByItself: false,

  lower(reader) {
    if (reader.choices && !reader.keys.output)
      reader.missing(
        'A receive node chooses by the "choice" in its data, so it needs "output". To branch on another field, add a gate.',
      );
    return { type: "receive", signal: reader.keys.signal ?? "", output: reader.resultFields("output") };
  },

  resultType: ({ output }, draft) => output ?? withChoice(ANY, draft),

  modelCalls: null,
  hasEffects: () => true,

  brackets: ["[\\", "/]"],
  note: ({ signal }) => `signal: ${signal}`,
};
