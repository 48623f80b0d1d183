import type { FileList } from "@graph/server/internal";
import { type ComponentProps, type ReactElement, useEffect, useId, useRef, useState } from "react";
import { useGet } from "../../api/hooks.ts";
import { Button, Field } from "../../ui/controls.tsx";
import { CHOICES, type Conditions } from "./conditions.ts";

const PAUSE_MS = 250;

interface TypedProps extends Omit<ComponentProps<"input">, "value" | "onChange"> {
  label: string;
  value: string | undefined;
  /** `isSameEdit` says that it goes on from the last change, so that Back takes back both. */
  onChange: (value: string, isSameEdit: boolean) => void;
}

/** A field that takes effect when the typing pauses, and follows the address at other times. */
function Typed({ label, value = "", onChange, ...rest }: TypedProps): ReactElement {
  const [text, setText] = useState(value);
  const sent = useRef<string>(undefined);
  const send = useRef(() => {});
  useEffect(() => {
    send.current = () => {
      if (text.trim() === (sent.current ?? value).trim()) return;
      onChange(text.trim(), sent.current !== undefined);
      sent.current = text.trim();
    };
  });
  useEffect(() => {
    if (value === sent.current) return;
    sent.current = undefined;
    setText(value);
  }, [value]);
  useEffect(() => {
    const timer = setTimeout(() => send.current(), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  const finish = (): void => {
    send.current();
    sent.current = undefined;
  };
  return (
    <Field label={label}>
      {(control) => (
        <input
          {...control}
          {...rest}
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          value={text}
          onChange={(event) => setText(event.target.value)}
          onBlur={finish}
          onKeyDown={(event) => event.key === "Enter" && finish()}
        />
      )}
    </Field>
  );
}

interface FiltersProps {
  conditions: Conditions;
  onChange: (changes: Conditions, isSameEdit?: boolean) => void;
}

export function Filters({ conditions, onChange }: FiltersProps): ReactElement {
  const graphs = useId();
  const { data } = useGet<FileList>("api/files");
  const typed = (name: keyof Conditions, label: string): TypedProps => ({
    label,
    value: conditions[name],
    onChange: (value, isSameEdit) => onChange({ [name]: value }, isSameEdit),
  });
  const choice = (name: keyof typeof CHOICES, label: string): ReactElement => (
    <Field label={label}>
      {(control) => (
        <select
          {...control}
          value={conditions[name] ?? ""}
          onChange={(event) => onChange({ [name]: event.target.value })}
        >
          <option value="">Any</option>
          {Object.entries(CHOICES[name]).map(([value, words]) => (
            <option key={value} value={value}>
              {words}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
  // These two come only from links.
  const linked = (name: "path" | "forkOf", words: string): ReactElement | undefined =>
    conditions[name] === undefined ? undefined : (
      <Button isHarmless icon="close" title="Remove this filter" onClick={() => onChange({ [name]: "" })}>
        <span className="truncate">
          {words} {conditions[name]}
        </span>
      </Button>
    );
  return (
    <search className="run-filters">
      <Typed {...typed("id", "Run id")} type="search" placeholder="An id, or its start" />
      <Typed {...typed("graph", "Graph")} list={graphs} placeholder="Any" />
      {choice("status", "Status")}
      {choice("mode", "Mode")}
      <Typed {...typed("thread", "Thread")} placeholder="Any" />
      <Typed {...typed("from", "From")} type="date" max="9999-12-31" />
      <Typed {...typed("to", "To")} type="date" max="9999-12-31" />
      <datalist id={graphs}>
        {[...new Set(data?.files.map(({ name }) => name))].map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <div className="row wrap">
        {linked("path", "File")}
        {linked("forkOf", "Forks of")}
      </div>
    </search>
  );
}
