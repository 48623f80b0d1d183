// The prices of models that transcribe or generate, in USD for one unit. LiteLLM is the source that has them all.
// packages/spec/src/plan/media-prices.ts reads the table.

const KINDS = {
  audio_transcription: "transcript",
  audio_speech: "speech",
  image_generation: "image",
  video_generation: "video",
};

function ratesOf(kind, model) {
  const { input_cost_per_token: inputTokens, input_cost_per_character: characters } = model;
  // A model that is billed by tokens does not count them in a plain answer of speech, so its cost is not known.
  if (kind === "speech") return { characters };
  if (kind === "video") return { seconds: model.output_cost_per_video_per_second };
  if (kind === "image") return { inputTokens, outputTokens: model.output_cost_per_image_token };
  // For a model that is billed by tokens, the source's price of a second is an estimate.
  if (inputTokens === undefined) return { seconds: model.input_cost_per_second };
  return {
    inputTokens,
    audioTokens: model.input_cost_per_audio_token,
    outputTokens: model.output_cost_per_token,
  };
}

/** By kind of work and `provider/model`. Only OpenAI's provider has these endpoints at an address of its own. */
export function mediaTable(lite, snapshotDate) {
  const table = Object.fromEntries(Object.values(KINDS).map((kind) => [kind, {}]));
  for (const name of Object.keys(lite).sort()) {
    const kind = KINDS[lite[name].mode];
    // Names with a slash are sizes and qualities, and live models are not served by these endpoints.
    if (!kind || lite[name].litellm_provider !== "openai" || /\/|realtime|live/.test(name)) continue;
    const rates = ratesOf(kind, lite[name]);
    const undated = table[kind][`openai/${name.replace(snapshotDate, "")}`];
    if (Object.values(rates).every((rate) => rate > 0) && JSON.stringify(undated) !== JSON.stringify(rates))
      table[kind][`openai/${name}`] = rates;
  }
  return table;
}

export const mediaTableText = (
  table,
  credit,
) => `// Written on ${new Date().toISOString().slice(0, 10)} by \`npm run prices\`, from ${credit}.

/** USD for one unit, by the kind of work and the model. */
export const MEDIA_TABLE: Record<string, Record<string, Record<string, number>>> = {
${Object.entries(table)
  .map(([kind, models]) => `  ${kind}: {\n${Object.entries(models).map(lineOf).join("")}  },`)
  .join("\n")}
};
`;

function lineOf([name, rates]) {
  const written = Object.entries(rates).map(([unit, rate]) => `${unit}: ${rate.toExponential()}`);
  return `    "${name}": { ${written.join(", ")} },\n`;
}
