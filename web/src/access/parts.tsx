import { Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useChange } from "../api/client";
import {
  CreateTokenDocument,
  RevokeTokenDocument,
  type RightsFragment,
  type TokenSummaryFragment,
} from "../api/generated";
import { Field } from "../ui/fields";
import { label } from "../ui/format";
import { Dialog } from "../ui/layout";
import { Failure, Notice } from "../ui/states";
import { CopyButton, Time } from "../ui/values";

export function Rights({ of }: { of: RightsFragment }): ReactNode {
  const rights = [
    ...(of.role ? [`${label(of.role)} in all projects`] : []),
    ...of.projects.map(({ project, role }) => `${label(role)} in ${project}`),
    ...(of.runsCode || of.role === "ADMIN" ? ["Runs code"] : []),
  ];
  return (
    <div className="row">
      {rights.length === 0 && <span className="muted">No role yet</span>}
      {rights.map((right) => (
        <span key={right} className="badge">
          {right}
        </span>
      ))}
    </div>
  );
}

/** Shows what was just made, and cannot be asked for again. */
export function Secret({ title, text }: { title: string; text: string }): ReactNode {
  return (
    <Notice tone="warning" action={<CopyButton text={text} label="Copy it" />}>
      {title} Copy it now, since it is not shown again.
      <br />
      <code className="prose">{text}</code>
    </Notice>
  );
}

/** A button that asks before it ends something for good. */
export function EndButton(props: {
  title: string;
  consequence: string;
  change: { isPending: boolean; error: Error | null };
  onConfirm: () => void;
}): ReactNode {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <button className="quiet icon" title={props.title} onClick={() => setAsking(true)}>
        <Trash2 />
      </button>
      {asking && (
        <Dialog
          title={`${props.title}?`}
          action="Yes, for good"
          busy={props.change.isPending}
          onSubmit={props.onConfirm}
          onClose={() => setAsking(false)}
        >
          <p>{props.consequence}</p>
          <Failure error={props.change.error} />
        </Dialog>
      )}
    </>
  );
}

function TokenRow({ token }: { token: TokenSummaryFragment }): ReactNode {
  const revoke = useChange(RevokeTokenDocument);
  return (
    <tr>
      <td className="tight">
        <code>{token.id}</code>
      </td>
      <td className="fill">
        <span className="clip">{token.description}</span>
      </td>
      <td className="tight">
        <Time value={token.createTime} />
      </td>
      <td className="tight">{token.expireTime ? <Time value={token.expireTime} /> : "Never"}</td>
      <td>
        <EndButton
          title={`Revoke token ${token.id}`}
          consequence="It stops working at once, and so do the sessions and diagram links that were made with it."
          change={revoke}
          onConfirm={() => revoke.mutate({ id: token.id })}
        />
      </td>
    </tr>
  );
}

export function Tokens({ tokens }: { tokens: TokenSummaryFragment[] }): ReactNode {
  return (
    <table className="list">
      <thead>
        <tr>
          <th>Token</th>
          <th>For</th>
          <th>Made</th>
          <th>Expires</th>
          <th>
            <span className="unseen">Actions</span>
          </th>
        </tr>
      </thead>
      <tbody>
        {tokens.map((token) => (
          <TokenRow key={token.id} token={token} />
        ))}
      </tbody>
    </table>
  );
}

const dayInMilliseconds = 24 * 3600 * 1000;

export function TokenDialog(props: { user: string; onMade: (secret: string) => void; onClose: () => void }): ReactNode {
  const create = useChange(CreateTokenDocument);
  function submit(field: (name: string) => string): void {
    const days = Number(field("days"));
    const expireTime = days > 0 ? new Date(Date.now() + days * dayInMilliseconds).toISOString() : null;
    create.mutate(
      { user: props.user, description: field("description"), expireTime },
      {
        onSuccess: ({ createToken }) => {
          props.onMade(createToken.secret);
          props.onClose();
        },
      },
    );
  }
  return (
    <Dialog
      title={`A new token for ${props.user}`}
      action="Make the token"
      busy={create.isPending}
      onSubmit={submit}
      onClose={props.onClose}
    >
      <Field label="What it is for">
        <input name="description" autoComplete="off" />
      </Field>
      <Field label="Days that it lasts" hint="Left empty, it lasts until it is revoked.">
        <input name="days" type="number" min={1} max={65535} />
      </Field>
      <Failure error={create.error} />
    </Dialog>
  );
}
