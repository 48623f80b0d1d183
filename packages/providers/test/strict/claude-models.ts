// Sources: under platform.claude.com/docs, each model's overview and "What's new", and build-with-claude/effort.
import { must, type Wire } from "./protocol.ts";

interface Claude {
  /** The values of `thinking.type` that it takes. */
  thinking: string;
  efforts: string;
  /** It takes a temperature while it does not think. */
  samples?: true;
  /** It continues a reply that ends the request. */
  prefills?: true;
  /** Dollars for a million tokens of input and of output, and the part of the former that a cache read costs. */
  price: [input: number, output: number, read: number];
}

const ALL = "low medium high xhigh max";
const OLD = { thinking: "enabled disabled", samples: true, prefills: true } as const;

export const CLAUDES: Record<string, Claude> = {
  "claude-haiku-4-5": { ...OLD, efforts: "", price: [1, 5, 0.1] },
  "claude-opus-4-5": { ...OLD, efforts: "low medium high", price: [5, 25, 0.1] },
  "claude-sonnet-4-6": {
    thinking: "enabled adaptive disabled",
    efforts: "low medium high max",
    samples: true,
    price: [3, 15, 0.1],
  },
  "claude-opus-4-7": { thinking: "adaptive disabled", efforts: ALL, price: [5, 25, 0.1] },
  "claude-opus-5": { thinking: "adaptive disabled", efforts: ALL, price: [5, 25, 0.1] },
  "claude-opus-5-5": { thinking: "adaptive", efforts: ALL, price: [4, 20, 0.05] },
  "claude-sonnet-5-5": { thinking: "adaptive between_tools", efforts: ALL, price: [2, 10, 0.05] },
};

/** A model that is not listed takes every setting. */
export function checkModel({ model, thinking, output_config, temperature }: Wire): void {
  const claude = CLAUDES[model];
  if (!claude) return;
  const { type } = thinking ?? {};
  const { effort } = output_config ?? {};
  must(!type || claude.thinking.split(" ").includes(type), `"thinking.type.${type}" is not supported`);
  must(!effort || claude.efforts.split(" ").includes(effort), `This model does not support effort ${effort}`);
  const isOff = type === "disabled" && !claude.samples;
  must(!isOff || !/xhigh|max/.test(effort), "Thinking can be disabled only at effort high or below");
  const samples = claude.samples && (!type || type === "disabled");
  must(samples || (temperature ?? 1) === 1, "temperature may only be 1 here");
}
