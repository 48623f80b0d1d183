import type { ReactElement } from "react";
import { KindIcon } from "../canvas/kind-icon.tsx";
import type { Dialect } from "./dialects/dialect.ts";

export function Palette({ dialect, onAdd }: { dialect: Dialect; onAdd(kind: string): void }): ReactElement {
  return (
    <section className="design-palette" aria-label="Palette">
      <h2 className="eyebrow">Add a node</h2>
      {dialect.palette.map(({ kind, about }) => (
        <button key={kind} type="button" title={about} onClick={() => onAdd(kind)}>
          <KindIcon kind={kind} />
          {kind}
        </button>
      ))}
    </section>
  );
}
