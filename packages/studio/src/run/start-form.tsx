import type { JsonSchema, Plan } from "@graph/spec";
import { type ReactElement, useState } from "react";
import { api } from "../api/client.ts";
import { useAction } from "../api/hooks.ts";
import type { Mode, Run } from "../api/types.ts";
import { schemaOfValues } from "../forms/fields.ts";
import { useForm } from "../forms/use-form.tsx";
import { navigate } from "../shell/router.ts";
import { Button, Segmented } from "../ui/controls.tsx";
import { Notice } from "../ui/feedback.tsx";

const MODES = [
  { value: "real", label: "Real" },
  { value: "mock", label: "Mock" },
  { value: "dry", label: "Dry" },
] as const;

const SETTINGS: JsonSchema = {
  properties: {
    model: { type: "string", description: "Replaces every node's model, as provider/model." },
    thread: { type: "string", description: "Runs on one thread share its state." },
  },
};

/** For a graph that does not name its fields. */
const WHOLE: JsonSchema = { properties: { input: { type: "object" } } };

function explain(mode: Mode, mockFile: string | null | undefined): string {
  if (mode === "real") return "Calls models and tools, and costs what they cost.";
  if (mode === "dry") return "No model, code or tool runs. Each gives a placeholder.";
  return `Models ${mockFile ? `answer from ${mockFile.split("/").at(-1)}` : "give placeholders"}. Code and tools really run.`;
}

interface StartFormProps {
  path: string;
  plan: Plan;
  mockFile?: string | null;
}

export function StartForm({ path, plan, mockFile }: StartFormProps): ReactElement {
  const [mode, setMode] = useState<Mode>(mockFile ? "mock" : "real");
  const hasFields = plan.input.properties !== undefined;
  const forms = {
    input: useForm(hasFields ? plan.input : WHOLE),
    vars: useForm(schemaOfValues(plan.vars ?? {})),
    settings: useForm(SETTINGS),
  };
  const action = useAction();
  const start = async (): Promise<void> => {
    const [given, vars, settings] = [forms.input.read(), forms.vars.read(), forms.settings.read()];
    if (!vars) throw new Error('A variable under "More options" needs fixing.');
    if (!given) return;
    const input = hasFields ? given : (given.input ?? {});
    const run = await api<Run>("POST", "api/runs", { ...settings, path, input, vars, mode, wait: false });
    navigate("graphs", path, "run", run.id);
  };
  return (
    <form
      className="stack run-section"
      aria-label="New run"
      onSubmit={(event) => {
        event.preventDefault();
        void action.run(start);
      }}
      onKeyDown={(event) => {
        if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
      }}
    >
      <h2>New run</h2>
      {forms.input.fields}
      <details className="disclosure">
        <summary>More options</summary>
        <div className="stack">
          {forms.vars.fields}
          {forms.settings.fields}
        </div>
      </details>
      <div className="field">
        <Segmented label="Mode" value={mode} options={MODES} onChange={setMode} />
        <p className="muted small">{explain(mode, mockFile)}</p>
      </div>
      {action.error && <Notice>{action.error.message}</Notice>}
      <Button type="submit" variant="primary" icon="play" disabled={action.isBusy}>
        Start run
      </Button>
    </form>
  );
}
