import type { Plan } from "@graph/runtime";
import { check } from "@graph/spec";
import { GraphError } from "@graph/spec/errors";
import type { Json, JsonObject } from "@graph/spec/json";
import type { Agent } from "../config/agent.ts";
import type { MediaJob, MediaModelSettings } from "../config/media-models.ts";
import { SAMPLE_RATE } from "../sources/speech-cutter.ts";
import { wavOf } from "../sources/wav.ts";
import { type TurnInput, turnPlan } from "../turns/plan.ts";

const DESCRIBE = "Describe this picture for someone who cannot see it. Quote any text that is in it.";
/** A black square, 64 pixels wide. */
const SQUARE =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAIAAAAlC+aJAAAAIklEQVR42u3BAQ0AAADCoPdPbQ8HFAAAAAAAAAAAAAAA8G4wQAAB7OHIlwAAAABJRU5ErkJggg==";

interface Job {
  plan(agent: Agent, model: MediaModelSettings): Plan | Promise<Plan>;
  /** The input of a probe. */
  sample(model: MediaModelSettings): object;
  /** Even a probe costs cents, so a refusal is believed without one. */
  isDear?: true;
}

export const pictureInput = ({ settings }: MediaModelSettings, reference: string): TurnInput => ({
  messages: [{ role: "user", content: String(settings.prompt ?? DESCRIBE), media: [reference] }],
});

const silence = (): File =>
  new File([new Uint8Array(wavOf(Buffer.alloc(2 * SAMPLE_RATE)))], "silence.wav", { type: "audio/wav" });

/** A graph of one node, whose result is its output. */
async function planOf(
  agent: Agent,
  model: MediaModelSettings,
  fields: JsonObject,
  keys: JsonObject,
): Promise<Plan> {
  const [input, node] = [{ ...fields }, { ...keys, ...model.settings, model: "own" } as Record<string, Json>];
  // The node would read these as templates.
  for (const name of ["language", "prompt", "voice", "instructions"].filter(
    (each) => each in model.settings,
  )) {
    input[name] = { type: "string", default: node[name] as string };
    node[name] = `{{ input.${name} }}`;
  }
  const { plan, diagnostics } = await check({
    graph: 1,
    input,
    models: { own: { provider: "agent", model: "own" } },
    nodes: { [String(node.make ?? node.type)]: node },
  });
  if (!plan)
    throw new GraphError(
      "invalid-config",
      `${model.key}: ${diagnostics.map(({ message }) => message).join(" ")}`,
    );
  const own = { ...plan.models.own, model: model.provider.model, ...model.provider.prices };
  return { ...plan, name: `${agent.name} ${model.key}`, models: { own } };
}

const generating =
  (node: JsonObject): Job["plan"] =>
  (agent, model) =>
    planOf(agent, model, { text: "string" }, { type: "generate", prompt: "{{ input.text }}", ...node });

export const MEDIA_JOBS: Record<MediaJob, Job> = {
  transcribe: {
    plan: (agent, model) =>
      planOf(agent, model, { audio: "media" }, { type: "transcribe", audio: "{{ input.audio }}" }),
    sample: () => ({ audio: silence() }),
  },
  describe: {
    plan: (agent, { key }) => ({ ...turnPlan(agent, {}), name: `${agent.name} ${key}` }),
    sample: (model) => pictureInput(model, SQUARE),
  },
  // No other format is made as quickly, or played by as many programs.
  speak: { plan: generating({ make: "speech", format: "wav" }), sample: () => ({ text: "Hello." }) },
  draw: { plan: generating({ make: "image" }), sample: () => ({ text: "A black square." }), isDear: true },
};
