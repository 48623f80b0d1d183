import { type ReactElement, useState } from "react";
import { api, runUrl } from "../api/client.ts";
import { useAction } from "../api/hooks.ts";
import { Button } from "../ui/controls.tsx";
import { Notice } from "../ui/feedback.tsx";

interface ComposerProps {
  /** The run of the turn that is not over. */
  pending: string | undefined;
  onSend: (message: string) => Promise<void>;
}

export function Composer({ pending, onSend }: ComposerProps): ReactElement {
  const [text, setText] = useState("");
  const action = useAction();
  const canSend = !pending && text.trim() !== "";
  const send = (): void => {
    // A message that was refused stays, to be sent again.
    if (canSend) void action.run(() => onSend(text).then(() => setText((now) => (now === text ? "" : now))));
  };
  return (
    <div className="stack chat-foot">
      {action.error && <Notice>{action.error.message}</Notice>}
      <div className="composer">
        <textarea
          className="growing"
          aria-label="Message"
          placeholder="Write a message"
          dir="auto"
          rows={1}
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
            event.preventDefault();
            send();
          }}
        />
        {pending ? (
          <Button icon="stop" onClick={() => action.run(() => api("POST", runUrl(pending, "cancel"), {}))}>
            Stop
          </Button>
        ) : (
          <Button variant="primary" icon="send" disabled={!canSend} onClick={send}>
            Send
          </Button>
        )}
      </div>
    </div>
  );
}
