import type { Tool } from "@graph/runtime";

/** No model could guess it. */
export const PARCEL_TOWN = "Quillhaven";

/** Its schema has the keywords that real tools have, and that some servers refuse. */
export const PARCEL_TOOL: Tool = {
  name: "find_parcel",
  description: "Says which town a parcel is in.",
  input: {
    type: "object",
    properties: {
      parcel: { type: "string", description: "The parcel's id." },
      carrier: { type: ["string", "null"], description: "Its carrier, if known." },
    },
    required: ["parcel"],
    additionalProperties: false,
  },
  run: () => `The parcel is in ${PARCEL_TOWN}.`,
};
