import type { DocumentPath, Json } from "@graph/spec";
import { messageOf } from "@graph/spec/errors";
import { isObject, toText } from "@graph/spec/json";
import { type ComponentProps, type ReactElement, useId, useState } from "react";
import { Field, IconButton } from "../../ui/controls.tsx";
import { isWithin } from "../checking/path-at.ts";
import { useDesign } from "../context.ts";
import * as codecs from "./codecs.ts";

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

interface TextFieldProps extends FieldProps {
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
  const [held, hold] = useState<{ text: string; epoch: number; error?: string }>();
  const typed = held?.epoch === draft.state.epoch ? held : undefined;
  const error = useError(path);
  const list = useId();
  const stored = via ? via.value : draft.get(path);
  // An input would drop line breaks, and hide most of a map.
  const [isLong] = useState(isObject(stored) || codec.show(stored).includes("\n"));
  const rows = props.rows ?? Number(isLong);

  const shared = {
    value: typed?.text ?? codec.show(stored),
    placeholder,
    spellCheck: false,
    onChange({ target: { value: text } }: { target: { value: string } }): void {
      const { epoch } = draft.state;
      try {
        const value = codec.read(text);
        hold({ text, epoch });
        // A control is often emptied before it is filled again, and its key should keep its line meanwhile.
        draft.later(
          () => (via ? via.set(value) : draft.set(path, value, path.join("\n"))),
          value === undefined,
        );
      } catch (problem) {
        hold({ text, epoch, error: messageOf(problem) });
      }
    },
    onBlur(): void {
      draft.flush();
      if (!typed?.error) hold(undefined);
    },
  };
  return (
    <Field label={label} hint={hint} error={typed?.error ?? error}>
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
  name,
  onRename,
  ...rest
}: { name: string; onRename(to: string): void } & ComponentProps<"input">): ReactElement {
  const [typed, setTyped] = useState<string>();
  const commit = (): void => {
    const to = typed?.trim();
    setTyped(undefined);
    if (to && to !== name) onRename(to);
  };
  return (
    <input
      {...rest}
      value={typed ?? name}
      data-unapplied={typed}
      spellCheck={false}
      autoComplete="off"
      onChange={({ target }) => setTyped(target.value)}
      onBlur={commit}
      onKeyDown={({ key, ctrlKey, metaKey }) => {
        if (key === "Enter" || (key === "s" && (ctrlKey || metaKey))) commit();
        if (key === "Escape") setTyped(undefined);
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
        <select {...control} value={value} onChange={({ target }) => choose(target.value)}>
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
          <select {...control} value="" onChange={({ target }) => onChange([...picked, target.value])}>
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
