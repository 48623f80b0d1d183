import type { DocumentPath, Json } from "@graph/spec";
import { isObject, toText } from "@graph/spec/json";
import { type ComponentProps, type ReactElement, useId, useState } from "react";
import { Field, IconButton } from "../../ui/controls.tsx";
import { isWithin } from "../checking/path-at.ts";
import { useDesign } from "../context.ts";
import { placeOf } from "../draft/draft.ts";
import * as codecs from "./codecs.ts";
import { marked } from "./reveal.ts";

export interface FieldProps {
  path: DocumentPath;
  label: string;
  hint?: string;
}

/** What the validator says of the value at a path. */
export function useError(path: DocumentPath): string | undefined {
  return useDesign().problems.find((problem) => problem.severity === "error" && isWithin(problem.path, path))
    ?.message;
}

export interface TextFieldProps extends FieldProps {
  codec?: codecs.Codec;
  /** Makes it a text area. */
  rows?: number;
  suggestions?: readonly string[];
  placeholder?: string;
  /** In place of the value at `path`, and of setting it. */
  via?: { value: Json | undefined; set(value: Json | undefined): void };
}

/** Writes to the file as one types, and shows what was typed until the focus leaves. */
export function TextField(props: TextFieldProps): ReactElement {
  const { path, label, hint, codec = codecs.text, suggestions, placeholder, via } = props;
  const { draft } = useDesign();
  const [last, setTyped] = useState<{ text: string; epoch: number; before: Json | undefined }>();
  const typed = last?.epoch === draft.state.epoch ? last : undefined;
  const held = draft.heldIn({ path });
  const error = useError(path);
  const list = useId();
  const stored = via ? via.value : draft.get(path);
  // An input would drop line breaks, and hide most of a map.
  const [isLong] = useState(isObject(stored) || codec.show(stored).includes("\n"));
  const rows = props.rows ?? Number(isLong);

  const write = (value: Json | undefined): unknown =>
    via ? via.set(value) : draft.set(path, value, placeOf({ path }));

  const shared = {
    ...marked({ path }),
    value:
      typed?.text ??
      held?.text ??
      codec.show(codec.isSpelt && !via ? codecs.spelt(draft.state.document, path) : stored),
    placeholder,
    spellCheck: false,
    onChange({ target: { value: text } }: { target: { value: string } }): void {
      const before = typed ? typed.before : stored;
      setTyped({ text, epoch: draft.state.epoch, before });
      const enter = (): void => {
        let value = before;
        // After an error the file has the old value again, and not the part that could be read on the way.
        try {
          value = codec.read(text, before);
        } finally {
          write(value);
        }
      };
      // A control is often emptied before it is filled again, and its key should keep its line meanwhile.
      draft.enter({ path, label, text }, enter, text.trim() === "");
    },
    onBlur(): void {
      draft.flush();
      setTyped(undefined);
    },
  };
  return (
    <Field label={label} hint={hint} error={held?.error ?? error}>
      {(control) => (
        <>
          {rows ? (
            <textarea {...control} {...shared} rows={rows} style={{ minHeight: `${rows * 1.5 + 0.9}em` }} />
          ) : (
            <input {...control} {...shared} list={suggestions && list} autoComplete="off" />
          )}
          {suggestions && (
            <datalist id={list}>
              {[...new Set(suggestions)].map((each) => (
                <option key={each} value={each} />
              ))}
            </datalist>
          )}
        </>
      )}
    </Field>
  );
}

/** A name is changed when it is complete, since each change is a renaming. */
export function NameInput({
  path,
  label,
  onRename,
  ...rest
}: FieldProps & { onRename(to: string): void } & ComponentProps<"input">): ReactElement {
  const { draft } = useDesign();
  const [typed, setTyped] = useState<string>();
  const name = String(path.at(-1));
  const control = { path, isName: true };
  const held = draft.heldIn(control);
  function type(text: string): void {
    setTyped(text);
    const rename = (): void => {
      setTyped(undefined);
      if (text.trim() !== "" && text.trim() !== name) onRename(text.trim());
    };
    draft.enter({ ...control, label, text }, rename, true);
  }
  return (
    <input
      {...rest}
      {...marked(control)}
      aria-label={label}
      aria-invalid={held !== undefined}
      value={typed ?? held?.text ?? name}
      data-unapplied={typed}
      spellCheck={false}
      autoComplete="off"
      onChange={({ target }) => type(target.value)}
      onBlur={() => draft.flush()}
      onKeyDown={({ key }) => {
        if (key === "Escape") type(name);
        if (key === "Enter" || key === "Escape") draft.flush();
      }}
    />
  );
}

interface SelectFieldProps extends FieldProps {
  options: readonly Json[];
  /** What to call the key's absence. Without it, the key cannot be removed. */
  unset?: string;
  names?: Readonly<Record<string, string>>;
  via?: TextFieldProps["via"];
}

export function SelectField({
  path,
  label,
  hint,
  options,
  unset,
  names,
  via,
}: SelectFieldProps): ReactElement {
  const { draft } = useDesign();
  const value = toText(via ? via.value : draft.get(path));
  // What the file says is shown even if it is not on offer.
  const shown = new Set([...(unset === undefined ? [] : [""]), ...options.map(toText), value]);
  const choose = (text: string): void => {
    const chosen = options.find((option) => toText(option) === text);
    if (via) via.set(chosen);
    else draft.set(path, chosen);
  };
  return (
    <Field label={label} hint={hint} error={useError(path)}>
      {(control) => (
        <select
          {...control}
          {...marked({ path })}
          value={value}
          onChange={({ target }) => choose(target.value)}
        >
          {[...shown].map((each) => (
            <option key={each} value={each}>
              {each === "" ? (unset ?? "Choose…") : names && Object.hasOwn(names, each) ? names[each] : each}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

interface PickFieldProps extends FieldProps {
  picked: readonly string[];
  options: readonly string[];
  onChange(picked: string[]): void;
}

/** Any number of names from a list. */
export function PickField({ path, label, hint, picked, options, onChange }: PickFieldProps): ReactElement {
  const rest = [...new Set(options)].filter((option) => !picked.includes(option));
  return (
    <Field label={label} hint={hint} error={useError(path)}>
      {(control) => (
        <div className="design-picks">
          {[...new Set(picked)].map((name) => (
            <span key={name} className="design-pick">
              <span className="truncate">{name}</span>
              <IconButton
                icon="close"
                label={`Remove ${name}`}
                onClick={() => onChange(picked.filter((each) => each !== name))}
              />
            </span>
          ))}
          <select
            {...control}
            {...marked({ path })}
            value=""
            onChange={({ target }) => onChange([...picked, target.value])}
          >
            <option value="">{rest.length > 0 ? "Add…" : "None to add"}</option>
            {rest.map((option) => (
              <option key={option} value={option}>
                {option}
              </option>
            ))}
          </select>
        </div>
      )}
    </Field>
  );
}
