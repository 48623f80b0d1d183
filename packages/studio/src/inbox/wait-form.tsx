import "./inbox.css";
import type { JsonSchema, Wait } from "@graph/runtime";
import type { ReactElement } from "react";
import { api, runUrl } from "../api/client.ts";
import { useAction } from "../api/hooks.ts";
import { useForm } from "../forms/use-form.tsx";
import { Button } from "../ui/controls.tsx";
import { Notice } from "../ui/feedback.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Value } from "../ui/value.tsx";

/** A pause asks nothing, and is the moment to change the state. */
const PATCH: JsonSchema = {
  properties: {
    state: {
      type: "object",
      description:
        'Fields to write first, such as {"approved": true}. This releases all of the run\'s pauses.',
    },
  },
};

/** What a wait asks, with its fields and a button for each choice. */
export function WaitForm({ run, wait }: { run: string; wait: Wait }): ReactElement {
  // The buttons give the choice.
  const { choice: _choice, ...properties } = wait.form?.properties ?? {};
  const asked = wait.choices.length > 0 ? { ...wait.form, properties } : wait.form;
  const form = useForm(wait.kind === "pause" ? PATCH : asked);
  const action = useAction();
  const answer = (choice: string | undefined): void => {
    const fields = form.read();
    if (!fields) return;
    const answers = { [wait.id]: choice === undefined ? fields : { ...fields, choice } };
    const [verb, body] =
      wait.kind === "pause" && "state" in fields
        ? ["resume", { set: fields.state }]
        : ["answer", { answers }];
    void action.run(() => api("POST", runUrl(run, verb), { ...body, wait: false }));
  };
  const choices = wait.choices.length > 0 ? wait.choices : [undefined];
  return (
    <div className="stack">
      {wait.tool === undefined ? (
        <Markdown text={wait.prompt} />
      ) : (
        <>
          <p>
            Allow a call of <code className="wait-tool">{wait.tool}</code> with these arguments?
          </p>
          <div className="wait-arguments">
            <Value isExact value={wait.args} />
          </div>
        </>
      )}
      {form.fields}
      {action.error && <Notice>{action.error.message}</Notice>}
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
    </div>
  );
}

/** Waits of one run, each in a card that says whose it is. */
export function WaitCards({ run, waits }: { run: string; waits: Wait[] }): ReactElement[] {
  return waits.map((wait) => (
    <div key={wait.id} className="card stack wait-card">
      <h3 className="eyebrow">{wait.node} is waiting for you</h3>
      <WaitForm run={run} wait={wait} />
    </div>
  ));
}
