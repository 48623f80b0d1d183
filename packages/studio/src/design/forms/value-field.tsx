import type { Json } from "@graph/spec";
import { isList } from "@graph/spec/json";
import type { ReactElement } from "react";
import { Button } from "../../ui/controls.tsx";
import { useDesign } from "../context.ts";
import * as codecs from "./codecs.ts";
import { TextField, type TextFieldProps } from "./inputs.tsx";

function kindOf(value: Json): string {
  if (typeof value === "string") return "text";
  if (typeof value === "boolean") return "a flag";
  if (typeof value === "number") return "a number";
  return value === null ? "null" : isList(value) ? "a list" : "a map";
}

/** A value of any kind. If what is typed could be text or something else, it says which it is, and offers the other. */
export function ValueField({ codec = codecs.value, ...field }: TextFieldProps): ReactElement {
  const { draft } = useDesign();
  const { path, label } = field;
  const stored = draft.get(path);
  const held = draft.heldIn({ path });
  // The file's 1.10 is shown so, and is 1.10 as text.
  const isSpelt = codec.isSpelt || typeof stored !== "object";
  const text = held?.text ?? codec.show(isSpelt ? codecs.spelt(draft.state.document, path) : stored);
  const other = typeof stored === "string" && !held ? codecs.asData(text) : text || undefined;
  const convert = (): void => {
    draft.enter({ path, label, text }, () => draft.set(path, other));
    draft.flush();
  };
  return (
    <div className="design-group">
      <TextField {...field} codec={{ ...codec, isSpelt }} />
      {other !== undefined && (
        <p className="design-aside muted small">
          {!held && `This is ${kindOf(stored ?? "")}.`}
          <Button variant="ghost" onClick={convert}>
            Make it {kindOf(other)}
          </Button>
        </p>
      )}
    </div>
  );
}
