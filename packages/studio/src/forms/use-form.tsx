import type { Json, JsonObject, JsonSchema } from "@graph/spec";
import { type ReactElement, useState } from "react";
import { MediaInput } from "../media/media-input.tsx";
import { type ControlProps, Field } from "../ui/controls.tsx";
import { useKept } from "../ui/kept.ts";
import {
  type Drafts,
  draftOf,
  type FormField,
  fieldsOf,
  filesIn,
  holdsSecret,
  readFields,
} from "./fields.ts";

const HINTS = {
  text: "",
  number: "",
  choice: "",
  lines: "One a line.",
  json: "As JSON.",
  file: "",
  files: "",
};

const textOf = (value: Json): string => (typeof value === "string" ? value : JSON.stringify(value));
const optionText = (value: Json): string =>
  typeof value === "boolean" ? (value ? "Yes" : "No") : textOf(value);

function hintOf({ kind, schema: { type, description } }: FormField): string {
  const how = kind === "json" && type === undefined ? "Text or JSON." : HINTS[kind];
  return [how && description ? description.replace(/(?<![.!?])$/, ".") : description, how]
    .filter(Boolean)
    .join(" ");
}

interface InputProps extends ControlProps {
  field: FormField;
  value: string;
  onChange: (event: { target: { value: string } }) => void;
}

function Input({ field: { kind, schema, options, isRequired }, ...rest }: InputProps): ReactElement {
  const fallback = schema.default as Json | undefined;
  const control = { ...rest, "aria-required": isRequired };
  if (kind === "choice") {
    return (
      <select {...control}>
        <option value="">{fallback === undefined ? "Choose…" : `Default: ${optionText(fallback)}`}</option>
        {options.map((option, position) => (
          <option key={JSON.stringify(option)} value={position}>
            {optionText(option)}
          </option>
        ))}
      </select>
    );
  }
  const placeholder = fallback === undefined ? undefined : textOf(fallback);
  if (kind === "number") return <input {...control} inputMode="decimal" placeholder={placeholder} />;
  return (
    <textarea
      {...control}
      dir="auto"
      className={`growing ${kind === "json" ? "mono" : ""}`}
      rows={isRequired ? 3 : 1}
      placeholder={placeholder}
    />
  );
}

export interface Form {
  fields: ReactElement[];
  /** The values; or nothing, and then the fields show what is wrong. `needed` narrows the required ones. */
  read(needed?: readonly string[]): JsonObject | undefined;
  /** It has something that was typed and not sent. */
  isUnsent: boolean;
  /** What was typed stays in the fields, and is no longer kept. */
  markSent(): void;
}

interface FormOptions {
  /** What is typed is kept under this, except for secrets. A component with another key must be another component. */
  key: string;
  /** A field shows this until it is typed in. */
  initial?: JsonObject;
  /** Words for beside a required field's name. */
  noteOf?(name: string): string | undefined;
}

/** A form for the properties of an object's schema. */
export function useForm(
  schema: JsonSchema | null | undefined,
  { key, initial = {}, noteOf }: FormOptions,
): Form {
  const [kept, setKept] = useKept<[name: string, text: string][]>(key, []);
  const [typed, setTyped] = useState<Drafts>(new Map(kept));
  const [errors, setErrors] = useState<Drafts>(new Map());
  const [uploading, setUploading] = useState<readonly string[]>([]);
  const fields = fieldsOf(schema ?? {});
  const given = new Map(Object.entries(initial));
  const drafts = new Map(
    fields.map((field) => [field.name, typed.get(field.name) ?? draftOf(field, given.get(field.name))]),
  );
  const setError = (name: string, error: string): void => setErrors((now) => new Map(now).set(name, error));
  const change = (field: FormField, text: string): void => {
    const { name } = field;
    setKept((now) => {
      const others = now.filter(([each]) => each !== name);
      return holdsSecret(field, text) ? others : [...others, [name, text]];
    });
    setTyped((now) => new Map(now).set(name, text));
    setError(name, "");
  };
  const inputOf = (field: FormField, control: ControlProps): ReactElement => {
    const { name, kind } = field;
    const value = drafts.get(name) ?? "";
    if (kind !== "file" && kind !== "files")
      return (
        <Input {...control} {...{ field, value }} onChange={({ target }) => change(field, target.value)} />
      );
    return (
      <MediaInput
        {...control}
        files={filesIn(value)}
        isList={kind === "files"}
        onChange={(files) => change(field, draftOf(field, files))}
        onBusy={(isBusy) =>
          setUploading((now) => (isBusy ? [...now, name] : now.filter((each) => each !== name)))
        }
        onError={(error) => setError(name, error)}
      />
    );
  };
  return {
    fields: fields.map((field) => (
      <Field
        key={field.name}
        label={
          <>
            {field.name}
            {!field.isRequired && <span className="muted optional"> optional</span>}
            {field.isRequired && noteOf?.(field.name) && (
              <span className="muted optional"> {noteOf(field.name)}</span>
            )}
          </>
        }
        hint={hintOf(field)}
        error={errors.get(field.name)}
      >
        {(control) => inputOf(field, control)}
      </Field>
    )),
    isUnsent: kept.some(([, text]) => text !== ""),
    markSent: () => setKept(undefined),
    read(needed) {
      const read = readFields(fields, drafts, needed);
      const problems = new Map(read.errors);
      for (const name of uploading)
        problems.set(name, "This is still being uploaded. Try again when it is done.");
      setErrors(problems);
      return problems.size === 0 ? read.value : undefined;
    },
  };
}
