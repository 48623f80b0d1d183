import { type ReactElement, useEffect } from "react";
import { api, runUrl } from "../api/client.ts";
import { useAction } from "../api/hooks.ts";
import { Button } from "../ui/controls.tsx";
import { Notice } from "../ui/feedback.tsx";
import { useKept } from "../ui/kept.ts";
import { recover, say, UNSENT } from "./conversation.ts";

/** `pending` is the run of the turn that is not over. */
export function Composer({ pending }: { pending: string | undefined }): ReactElement {
  const [text, setText] = useKept(UNSENT, "");
  const action = useAction();
  // If this fails, the next message tries again.
  useEffect(() => void recover().catch(() => {}), []);
  const canSend = !pending && text.trim() !== "";
  const send = (): void => {
    if (canSend) void action.run(() => say(text));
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
          <Button
            key="stop"
            icon="stop"
            onClick={() => action.run(() => api("POST", runUrl(pending, "cancel"), {}))}
          >
            Stop
          </Button>
        ) : (
          <Button key="send" variant="primary" icon="send" disabled={!canSend} onClick={send}>
            Send
          </Button>
        )}
      </div>
    </div>
  );
}
