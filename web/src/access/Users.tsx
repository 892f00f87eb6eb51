import { Plus, UsersRound } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useApi, useChange } from "../api/client";
import {
  CreateUserDocument,
  RemoveUserDocument,
  SetRoleDocument,
  SetRunsCodeDocument,
  UsersDocument,
  type UsersQuery,
} from "../api/generated";
import { Field, Toggle } from "../ui/fields";
import { label } from "../ui/format";
import { Card, Dialog } from "../ui/layout";
import { Empty, Failure, Loaded } from "../ui/states";
import { EndButton, Rights, Secret, TokenDialog, Tokens } from "./parts";
import { administeredProjects, isServerAdmin, roles } from "./viewer";

function RoleDialog({ user, onClose }: { user: string; onClose: () => void }): ReactNode {
  const set = useChange(SetRoleDocument);
  const [everywhere, setEverywhere] = useState(false);
  function submit(field: (name: string) => string): void {
    const role = roles.find((known) => known === field("role")) ?? null;
    set.mutate({ user, project: everywhere ? null : field("project").trim(), role }, { onSuccess: onClose });
  }
  return (
    <Dialog title={`A role for ${user}`} action="Set the role" busy={set.isPending} onSubmit={submit} onClose={onClose}>
      <Field label="Project" hint="The role also holds in the project of the same name with _dev.">
        <input
          name="project"
          required
          disabled={everywhere}
          defaultValue={administeredProjects()[0]}
          autoComplete="off"
        />
      </Field>
      {isServerAdmin() && (
        <Toggle label="Everywhere, now and in future" checked={everywhere} onChange={setEverywhere} />
      )}
      <Field
        label="Role"
        hint="A viewer sees metadata. An analyst also reads rows, a developer also writes, and an admin also deploys."
      >
        <select name="role">
          {roles.map((role) => (
            <option key={role} value={role}>
              {label(role)}
            </option>
          ))}
          <option value="">None</option>
        </select>
      </Field>
      <Failure error={set.error} />
    </Dialog>
  );
}

function UserCard({ user }: { user: UsersQuery["users"][number] }): ReactNode {
  const [dialog, setDialog] = useState<"role" | "token">();
  const [secret, setSecret] = useState("");
  const runsCode = useChange(SetRunsCodeDocument);
  const remove = useChange(RemoveUserDocument);
  const onClose = (): void => setDialog(undefined);
  const { name } = user;
  const actions = (
    <div className="row">
      <button onClick={() => setDialog("role")}>Set a role</button>
      {isServerAdmin() && (
        <>
          {user.role !== "ADMIN" && (
            <button
              disabled={runsCode.isPending}
              onClick={() => runsCode.mutate({ user: name, allowed: !user.runsCode })}
            >
              {user.runsCode ? "Forbid code" : "Allow code"}
            </button>
          )}
          <button onClick={() => setDialog("token")}>New token</button>
          <EndButton
            title={`Remove ${name}`}
            consequence="Their tokens, sessions, links and keys end. The workflows that they deployed run as them, so deploy those again."
            change={remove}
            onConfirm={() => remove.mutate({ name })}
          />
        </>
      )}
    </div>
  );
  return (
    <Card title={name} actions={actions} padded>
      <Failure error={runsCode.error} />
      <Rights of={user} />
      {secret && <Secret title={`This is the new token of ${name}.`} text={secret} />}
      {user.tokens.length > 0 && <Tokens tokens={user.tokens} />}
      {dialog === "role" && <RoleDialog user={name} onClose={onClose} />}
      {dialog === "token" && <TokenDialog user={name} onMade={setSecret} onClose={onClose} />}
    </Card>
  );
}

export function Users(): ReactNode {
  const users = useApi(UsersDocument, {});
  const create = useChange(CreateUserDocument);
  const [asking, setAsking] = useState(false);
  const onClose = (): void => setAsking(false);
  return (
    <>
      {isServerAdmin() && (
        <div className="row end">
          <button className="primary" onClick={() => setAsking(true)}>
            <Plus /> New user
          </button>
        </div>
      )}
      <Loaded query={users}>
        {({ users }) =>
          users.length === 0 ? (
            <Card>
              <Empty icon={UsersRound} title="No users yet">
                Add one for each person and each program, and keep the admin token to yourself.
              </Empty>
            </Card>
          ) : (
            users.map((user) => <UserCard key={user.name} user={user} />)
          )
        }
      </Loaded>
      {asking && (
        <Dialog
          title="A new user"
          action="Add the user"
          busy={create.isPending}
          onSubmit={(field) => create.mutate({ name: field("name").trim() }, { onSuccess: onClose })}
          onClose={onClose}
        >
          <Field label="Name" hint="Then give them a role and a token.">
            <input name="name" required autoComplete="off" />
          </Field>
          <Failure error={create.error} />
        </Dialog>
      )}
    </>
  );
}
