import type { ReactElement, ReactNode } from "react";
import { Button } from "./controls.tsx";
import { Icon, type IconName } from "./icon.tsx";

export type Tone = "neutral" | "accent" | "ok" | "warn" | "danger";

interface TonedProps {
  tone?: Tone;
  children: ReactNode;
}

export function Badge({ tone = "neutral", children }: TonedProps): ReactElement {
  return <span className={`badge tone-${tone}`}>{children}</span>;
}

export function Notice({ tone = "danger", children }: TonedProps): ReactElement {
  return (
    <div className={`notice tone-${tone}`} role={tone === "danger" ? "alert" : "status"}>
      <Icon name={tone === "danger" || tone === "warn" ? "alert" : "info"} />
      <div className="grow">{children}</div>
    </div>
  );
}

interface EmptyProps {
  icon: IconName;
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}

export function Empty({ icon, title, children, action }: EmptyProps): ReactElement {
  return (
    <div className="empty">
      <Icon name={icon} size={22} />
      <h2>{title}</h2>
      {children && <p className="muted">{children}</p>}
      {action}
    </div>
  );
}

export function Loading(): ReactElement {
  return (
    <div className="empty" role="status">
      <span className="spinner" />
      <span className="visually-hidden">Loading</span>
    </div>
  );
}

export function LoadFailure({ error, retry }: { error: Error; retry: () => void }): ReactElement {
  return (
    <Empty icon="alert" title="This could not be loaded" action={<Button onClick={retry}>Try again</Button>}>
      {error.message}
    </Empty>
  );
}
