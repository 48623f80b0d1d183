import type { ReactElement, ReactNode } from "react";
import { useAction } from "../api/hooks.ts";
import { Button } from "./controls.tsx";
import { Dialog } from "./dialog.tsx";
import { Notice } from "./feedback.tsx";

interface FormDialogProps {
  title: string;
  verb: string;
  dismissal?: string;
  isDangerous?: boolean;
  submit: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** A dialog that closes once `submit` has worked, and otherwise says why it did not. */
export function FormDialog({
  title,
  verb,
  dismissal = "Cancel",
  isDangerous,
  submit,
  onClose,
  children,
}: FormDialogProps): ReactElement {
  const action = useAction();
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          void action.run(() => submit().then(onClose));
        }}
      >
        {children}
        {action.error && <Notice>{action.error.message}</Notice>}
        <div className="actions">
          <Button isHarmless onClick={onClose}>
            {dismissal}
          </Button>
          <Button type="submit" variant={isDangerous ? "danger" : "primary"} disabled={action.isBusy}>
            {verb}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
