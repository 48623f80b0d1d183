import type { ReactElement, ReactNode } from "react";
import { FormDialog } from "./form-dialog.tsx";

interface ConfirmDialogProps {
  /** The question. */
  title: string;
  /** On the button that does it. */
  verb: string;
  /** On the button that does not, which has the focus. Default: "Cancel". */
  dismissal?: string;
  onConfirm: () => unknown;
  onClose: () => void;
  /** What will follow. */
  children: ReactNode;
}

/** Asks before something that cannot be undone. It stays open, with the reason, if `onConfirm` fails. */
export function ConfirmDialog({ onConfirm, children, ...rest }: ConfirmDialogProps): ReactElement {
  return (
    <FormDialog {...rest} isDangerous submit={async () => onConfirm()}>
      <div className="stack muted">{children}</div>
    </FormDialog>
  );
}
