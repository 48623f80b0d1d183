import type { JsonSchema } from "@graph/runtime";
import { getOwn } from "@graph/spec/json";
import type { ReactElement } from "react";
import { useAction } from "../api/hooks.ts";
import { useForm } from "../forms/use-form.tsx";
import { Button } from "../ui/controls.tsx";
import { Notice } from "../ui/feedback.tsx";
import { keyOf, type Question, sendAnswer } from "./attempt.ts";

/** A pause asks nothing, and is the moment to change the state. */
const PATCH: JsonSchema = {
  properties: {
    state: { type: "object", description: 'Fields to write first, such as {"approved": true}.' },
  },
};

export const formKey = (run: string, question: Question): string => `answer:${keyOf(run, question)}`;

/** The fields of a question, and a button for each choice. */
export function AnswerForm({ run, question }: { run: string; question: Question }): ReactElement {
  const { kind, needs } = question;
  // The buttons give the choice.
  const { choice: _choice, ...properties } = question.form?.properties ?? {};
  const asked = question.choices.length > 0 ? { ...question.form, properties } : question.form;
  const form = useForm(kind === "pause" ? PATCH : asked, {
    key: formKey(run, question),
    noteOf(name) {
      const needing = Object.entries(needs ?? {}).filter(([, fields]) => fields.includes(name));
      const isForSome = needing.length > 0 && needing.length < question.choices.length;
      return isForSome ? `for ${needing.map(([choice]) => choice).join(", ")}` : undefined;
    },
  });
  const action = useAction();
  const answer = (choice: string | undefined): void => {
    const fields = form.read(getOwn(needs, choice ?? ""));
    if (fields) void action.run(() => sendAnswer(run, question, choice, fields));
  };
  const choices = question.choices.length > 0 ? question.choices : [undefined];
  return (
    <>
      {form.fields}
      <div className="row wrap">
        {choices.map((choice, position) => (
          <Button
            key={choice ?? ""}
            className="wait-choice"
            variant={position === 0 ? "primary" : "default"}
            disabled={action.isBusy}
            onClick={() => answer(choice)}
          >
            <span>{choice ?? "Continue"}</span>
          </Button>
        ))}
      </div>
      {action.error && <Notice>{action.error.message}</Notice>}
    </>
  );
}
