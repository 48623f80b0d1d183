import { type ReactElement, useState } from "react";
import { api } from "../api/client.ts";
import { useAction } from "../api/hooks.ts";
import { hadBadLink, isLocked, isToken, token } from "../api/token.ts";
import logo from "../logo.svg";
import { Button, Field } from "../ui/controls.tsx";
import { Notice } from "../ui/feedback.tsx";

const TOKEN_RULE = "A token has only ASCII letters, digits and signs, and no spaces.";

export function SignIn(): ReactElement {
  const [text, setText] = useState("");
  const action = useAction();
  const isLinkBad = hadBadLink.use();
  const signIn = async (): Promise<void> => {
    if (!isToken(text.trim())) throw new Error(TOKEN_RULE);
    token.set(text.trim());
    await api("GET", "api/files").catch((error) => {
      token.set("");
      throw error.status === 401 ? new Error("That is not this server's token.") : error;
    });
    hadBadLink.set(false);
    isLocked.set(false);
  };
  return (
    <main className="sign-in">
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          void action.run(signIn);
        }}
      >
        <img src={logo} alt="" width={36} height={36} />
        <h1>Sign in to Graph Studio</h1>
        {isLinkBad && <Notice tone="warn">The token in the link is damaged. {TOKEN_RULE}</Notice>}
        <Field
          label="Token"
          hint="It is in .graph/server.token in the served folder, unless the server was given one. This tab keeps it until it closes."
          error={action.error?.message}
        >
          {(control) => (
            <input
              {...control}
              type="password"
              required
              autoComplete="current-password"
              value={text}
              onChange={(event) => setText(event.target.value)}
            />
          )}
        </Field>
        <Button type="submit" variant="primary" disabled={action.isBusy}>
          Sign in
        </Button>
      </form>
    </main>
  );
}
