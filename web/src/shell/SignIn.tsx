import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { queryClient, send } from "../api/client";
import { Field } from "../ui/fields";
import { Title } from "../ui/layout";
import { Failure } from "../ui/states";

export function SignIn(): ReactNode {
  const [token, setToken] = useState("");
  const signIn = useMutation({
    mutationFn: () => send("POST", "/session", { token }),
    onSuccess: () => void queryClient.resetQueries(),
  });
  return (
    <main className="sign-in">
      <Title>Sign in</Title>
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          signIn.mutate();
        }}
      >
        <div className="row">
          <img src="/logo.svg" alt="" width={32} height={32} />
          <h1>Headwater</h1>
        </div>
        <p className="muted">
          Enter your token, or open the link that <code>headwater serve</code> printed.
        </p>
        <input hidden readOnly autoComplete="username" value="headwater" />
        <Field
          label="Token"
          hint="An admin makes one for you. The admin token is in the file admin-token in the data folder."
        >
          <input
            type="password"
            autoComplete="current-password"
            autoFocus
            required
            value={token}
            onChange={({ target }) => setToken(target.value)}
          />
        </Field>
        <Failure error={signIn.error} />
        <button className="primary" disabled={signIn.isPending}>
          Sign in
        </button>
      </form>
    </main>
  );
}
