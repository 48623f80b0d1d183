import { Chat, useChat } from "@ai-sdk/react";
import {
  convertFileListToFileUIParts,
  getToolName,
  isToolUIPart,
  lastAssistantMessageIsCompleteWithApprovalResponses,
} from "ai";
import { createRoot } from "react-dom/client";

const NOTES = { cancelled: "Stopped.", failed: "This could not be answered." };

/** For a request that was refused, the message is the response's body. */
function reasonOf({ message }) {
  try {
    return JSON.parse(message).detail ?? message;
  } catch {
    return message;
  }
}

function Part({ part, respond }) {
  if (part.type === "text") return <p>{part.text}</p>;
  if (part.type === "file") return <p>[{part.filename ?? part.mediaType}]</p>;
  if (!isToolUIPart(part)) return null;
  const call = `${getToolName(part)} ${JSON.stringify(part.input)}`;
  if (part.state !== "approval-requested")
    return (
      <p>
        <code>{call}</code> ({part.state})
      </p>
    );
  const answer = (approved) => () => respond({ id: part.approval.id, approved });
  return (
    <p>
      <code>{call}</code>{" "}
      <button type="button" onClick={answer(true)}>
        Approve
      </button>{" "}
      <button type="button" onClick={answer(false)}>
        Reject
      </button>
    </p>
  );
}

function Support({ session }) {
  const chat = useChat({ chat: session, resume: true });
  const isBusy = chat.status === "submitted" || chat.status === "streaming";
  const last = chat.messages.at(-1);

  async function send(event) {
    event.preventDefault();
    const form = event.currentTarget;
    const { text, files } = form.elements;
    const message = { text: text.value, files: await convertFileListToFileUIParts(files.files) };
    form.reset();
    await chat.stop();
    await chat.sendMessage(message);
  }
  // Closing the request alone would stop the run only after ten seconds, in case the page is reloading.
  const stop = () => fetch(`/api/chat/${chat.id}/stream`, { method: "DELETE" });

  return (
    <>
      <h1>Support</h1>
      {chat.messages.map((message) => (
        <article key={message.id} className={message.role}>
          {message.parts.map((part, at) => (
            <Part key={at} part={part} respond={chat.addToolApprovalResponse} />
          ))}
          {NOTES[message.metadata?.status] && <small>{NOTES[message.metadata.status]}</small>}
        </article>
      ))}
      {chat.error && (
        <p role="alert">
          {reasonOf(chat.error)}{" "}
          <button type="button" onClick={() => chat.resumeStream()}>
            Reconnect
          </button>
        </p>
      )}
      <form onSubmit={send} aria-busy={isBusy}>
        <input name="text" aria-label="Message" required />
        <input name="files" aria-label="Files" type="file" multiple />
        <button type="submit">Send</button>
        {isBusy && (
          <button type="button" onClick={stop}>
            Stop
          </button>
        )}
        {!isBusy && last && (
          <button type="button" onClick={() => chat.regenerate({ messageId: last.id })}>
            Regenerate
          </button>
        )}
      </form>
    </>
  );
}

location.hash ||= crypto.randomUUID();
const id = location.hash.slice(1).replace(/[^\w-]/g, "");
const messages = await (await fetch(`/api/chat/${id}/messages`)).json();
const session = new Chat({
  id,
  messages,
  sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
});
createRoot(document.querySelector("main")).render(<Support session={session} />);
