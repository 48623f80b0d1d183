import type { DocumentPath, Json } from "@graph/spec";
import { type ReactElement, type ReactNode, useState } from "react";
import { Button, IconButton } from "../../ui/controls.tsx";
import { useDesign } from "../context.ts";
import { freshName, objectOf } from "../dialects/dialect.ts";
import { type FieldProps, NameInput } from "./inputs.tsx";

export function Group({
  label,
  hint,
  children,
}: {
  label: string;
  hint?: string;
  children: ReactNode;
}): ReactElement {
  return (
    <fieldset className="design-group">
      <legend>{label}</legend>
      {hint && <p className="muted small">{hint}</p>}
      {children}
    </fieldset>
  );
}

/** Its content is drawn only while it is open. */
export function Fold({
  label,
  startsOpen = false,
  children,
}: {
  label: string;
  startsOpen?: boolean;
  children: ReactNode;
}): ReactElement {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details
      className="design-fold"
      open={isOpen}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
    >
      <summary>{label}</summary>
      {isOpen && <div className="stack">{children}</div>}
    </details>
  );
}

interface PairsProps extends FieldProps {
  /** What one entry is called. */
  noun: string;
  seed: Json;
  /** The name stands above the value, and not beside it. */
  isTall?: boolean;
  /** Without entries it still means something, so its key stays. */
  keepsEmpty?: boolean;
  children(path: DocumentPath, name: string): ReactNode;
}

/** A map whose keys are the user's to name. */
export function Pairs({
  path,
  label,
  hint,
  noun,
  seed,
  isTall,
  keepsEmpty,
  children,
}: PairsProps): ReactElement {
  const { draft } = useDesign();
  const pairs = objectOf(draft.get(path));
  const names = Object.keys(pairs);
  return (
    <Group label={label} hint={hint}>
      {names.map((name, index) => (
        <div key={index} className={isTall ? "design-item" : "design-pair"}>
          <NameInput
            path={[...path, name]}
            label={`Name of ${noun} ${index + 1}`}
            onRename={(to) => draft.edit([{ op: "rename", path: [...path, name], to }])}
          />
          <div className="stack">{children([...path, name], name)}</div>
          <IconButton
            icon="close"
            label={`Remove ${noun} ${name}`}
            onClick={() => draft.set(names.length > 1 || keepsEmpty ? [...path, name] : path, undefined)}
          />
        </div>
      ))}
      <Button
        isHarmless
        variant="ghost"
        icon="plus"
        onClick={() => draft.set([...path, freshName(noun, pairs)], seed)}
      >
        Add {noun}
      </Button>
    </Group>
  );
}
