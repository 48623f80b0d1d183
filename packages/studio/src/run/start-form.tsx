import type { Components, Mode, Run, RunList } from "@graph/server/internal";
import type { JsonObject, JsonSchema, Plan } from "@graph/spec";
import { mediaIn } from "@graph/spec/plan";
import { type ReactElement, useState } from "react";
import { api, runUrl } from "../api/client.ts";
import { useAction, useGet } from "../api/hooks.ts";
import { startOnce } from "../api/once.ts";
import { schemaOfValues } from "../forms/fields.ts";
import { useForm } from "../forms/use-form.tsx";
import { navigate } from "../shell/router.ts";
import { Button, Segmented } from "../ui/controls.tsx";
import { Notice } from "../ui/feedback.tsx";
import { useKept } from "../ui/kept.ts";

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

const OPEN_VARS: JsonSchema["properties"] = { vars: { type: "object", description: "Any other variables." } };

/** For a graph that does not name its fields. */
const WHOLE: JsonSchema = { properties: { input: { type: "object" } } };

/** A Loop Designer graph's variables are its components. */
function presetSchema(components: Components | undefined): JsonSchema {
  const preset = {
    enum: Object.keys(components?.presets ?? {}),
    default: "as in Chat",
    description: "The offline preset needs no model, except for a critic or an llm route.",
  };
  return { properties: { preset } };
}

function explain(mode: Mode, mockFile: string | null | undefined): string {
  if (mode === "real") return "Calls models and tools, and costs what they cost.";
  if (mode === "dry") return "No model, code or tool runs. Each gives a placeholder.";
  return `Models ${mockFile ? `answer from ${mockFile.split("/").at(-1)}` : "give placeholders"}. Code and tools run.`;
}

interface StartFormProps {
  path: string;
  plan: Plan;
  mockFile?: string | null;
  /** The run that is open, whose input the form offers again. Without one, it offers the latest run's. */
  runId?: string;
}

/** The run whose input and mode the form offers. A run that somebody starts later does not change them. */
function useEarlier(path: string, runId: string | undefined): { earlier?: Run; isLoading: boolean } {
  const [latestId, setLatestId] = useState<string | null>();
  const isLooking = runId === undefined && latestId === undefined;
  const latest = useGet<RunList>(
    isLooking ? `api/runs?${new URLSearchParams({ path, limit: "1" })}` : undefined,
  );
  if (isLooking && (latest.data || latest.error)) setLatestId(latest.data?.runs[0]?.id ?? null);
  const id = runId ?? latestId ?? undefined;
  const { data: earlier, error } = useGet<Run>(id && runUrl(id));
  return { earlier, isLoading: isLooking || (id !== undefined && !earlier && !error) };
}

/** The form starts runs in the default namespace, which cannot read another's files. */
const offeredAgain = ({ input, namespace }: Run): JsonObject =>
  namespace === "default"
    ? input
    : Object.fromEntries(Object.entries(input).filter(([, value]) => mediaIn(value).length === 0));

export function StartForm({ path, plan, mockFile, runId }: StartFormProps): ReactElement {
  const { earlier, isLoading } = useEarlier(path, runId);
  const key = (part: string): string => `start:${part}:${path}`;
  const [keptMode, keepMode] = useKept<Mode | undefined>(key("mode"), undefined);
  const [startedMode, setStartedMode] = useState<Mode>();
  const chosenMode = keptMode ?? startedMode;
  // Looking at a real run must not make the next one cost money.
  const mode = chosenMode ?? (earlier && earlier.mode !== "real" ? earlier.mode : mockFile ? "mock" : "real");
  const hasFields = plan.input.properties !== undefined;

  const isDesigned = plan.format === "loop-designer";
  const { data: components } = useGet<Components>(isDesigned ? "api/components" : undefined);
  const forms = {
    input: useForm(hasFields ? plan.input : WHOLE, {
      key: key("input"),
      initial: hasFields && earlier ? offeredAgain(earlier) : undefined,
    }),
    vars: useForm(isDesigned ? presetSchema(components) : schemaOfValues(plan.vars ?? {}), {
      key: key("vars"),
    }),
    settings: useForm(
      {
        properties: { ...(plan.format === "graph_looper" && OPEN_VARS), ...SETTINGS.properties },
      },
      { key: key("settings") },
    ),
  };
  // What comes back after a reload must not be sent unseen.
  const [hasOptions] = useState(forms.settings.isUnsent || (!isDesigned && forms.vars.isUnsent));
  const action = useAction();
  const start = async (): Promise<void> => {
    const [given, vars, settings] = [forms.input.read(), forms.vars.read(), forms.settings.read()];
    if (!vars || !settings) throw new Error('A field under "More options" needs fixing.');
    if (!given) return;
    const input = hasFields ? given : (given.input ?? {});
    const allVars = { ...(settings.vars as object | undefined), ...vars };
    keepMode(mode);
    const run = await startOnce(key("run"), (id) =>
      api("POST", "api/runs", { ...settings, id, path, input, vars: allVars, mode, wait: false }),
    );
    navigate("graphs", path, "run", run.id);
    if (!run.isNew)
      throw new Error(
        "Your earlier start did arrive, and this is its run. Start again to run with your changes too.",
      );
    for (const form of Object.values(forms)) form.markSent();
    setStartedMode(mode);
    keepMode(undefined);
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
        if (event.key !== "Enter") return;
        // A key that is held down starts one run, and the shortcut is as careful as the button.
        const isShortcut = event.ctrlKey || event.metaKey;
        if (isShortcut || (event.repeat && event.target instanceof HTMLInputElement)) event.preventDefault();
        if (isShortcut && !event.repeat)
          event.currentTarget.querySelector<HTMLElement>("[type=submit]")?.click();
      }}
    >
      <h2>New run</h2>
      {forms.input.fields}
      {isDesigned && forms.vars.fields}
      <details className="disclosure" open={hasOptions}>
        <summary>More options</summary>
        <div className="stack">
          {!isDesigned && forms.vars.fields}
          {forms.settings.fields}
        </div>
      </details>
      <div className="field">
        <Segmented label="Mode" value={mode} options={MODES} onChange={keepMode} />
        <p className="muted small">{explain(mode, mockFile)}</p>
      </div>
      {action.error && <Notice>{action.error.message}</Notice>}
      <Button
        type="submit"
        variant="primary"
        icon="play"
        disabled={action.isBusy || (isLoading && !chosenMode)}
      >
        Start run
      </Button>
    </form>
  );
}
