import { KeyRound, Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useApi, useChange } from "../api/client";
import {
  CreateAccessKeyDocument,
  CredentialsDocument,
  RevokeAccessKeyDocument,
  type CredentialsQuery,
} from "../api/generated";
import { Field } from "../ui/fields";
import { Card, Dialog } from "../ui/layout";
import { Empty, Failure, Loaded } from "../ui/states";
import { Time } from "../ui/values";
import { EndButton, Rights, Secret, TokenDialog, Tokens } from "./parts";
import { viewer } from "./viewer";

function KeyRow({ accessKey }: { accessKey: CredentialsQuery["accessKeys"][number] }): ReactNode {
  const revoke = useChange(RevokeAccessKeyDocument);
  return (
    <tr>
      <td className="tight">
        <code>{accessKey.id}</code>
      </td>
      <td>{accessKey.owner}</td>
      <td className="fill">
        <span className="clip">{accessKey.description}</span>
      </td>
      <td className="tight">
        <Time value={accessKey.createTime} />
      </td>
      <td>
        <EndButton
          title={`Revoke key ${accessKey.id}`}
          consequence="The next request that is signed with it is refused."
          change={revoke}
          onConfirm={() => revoke.mutate({ id: accessKey.id })}
        />
      </td>
    </tr>
  );
}

function Keys({ keys }: { keys: CredentialsQuery["accessKeys"] }): ReactNode {
  const create = useChange(CreateAccessKeyDocument);
  const [asking, setAsking] = useState(false);
  const made = create.data?.createAccessKey;
  const onClose = (): void => setAsking(false);
  return (
    <>
      {made && <Secret title={`This is the secret of key ${made.id}.`} text={made.secret} />}
      <Card
        title="Access keys"
        actions={
          <button onClick={() => setAsking(true)}>
            <Plus /> New key
          </button>
        }
      >
        {keys.length === 0 ? (
          <Empty icon={KeyRound} title="No access keys yet">
            PyODPS and MaxCompute&apos;s other clients sign their requests with one.
          </Empty>
        ) : (
          <table className="list">
            <thead>
              <tr>
                <th>Access id</th>
                <th>Owner</th>
                <th>For</th>
                <th>Made</th>
                <th>
                  <span className="unseen">Actions</span>
                </th>
              </tr>
            </thead>
            <tbody>
              {keys.map((key) => (
                <KeyRow key={key.id} accessKey={key} />
              ))}
            </tbody>
          </table>
        )}
      </Card>
      {asking && (
        <Dialog
          title="A new access key"
          action="Make the key"
          busy={create.isPending}
          onSubmit={(field) => create.mutate({ description: field("description") }, { onSuccess: onClose })}
          onClose={onClose}
        >
          <Field label="What it is for">
            <input name="description" autoComplete="off" />
          </Field>
          <Failure error={create.error} />
        </Dialog>
      )}
    </>
  );
}

export function Credentials(): ReactNode {
  const credentials = useApi(CredentialsDocument, {});
  const [asking, setAsking] = useState(false);
  const [secret, setSecret] = useState("");
  return (
    <Loaded query={credentials}>
      {({ viewer: self, accessKeys }) => (
        <>
          <Card title={self.name} padded>
            <Rights of={viewer()} />
          </Card>
          {secret && <Secret title="This is your new token." text={secret} />}
          {/* The holder of the admin token is no user, and has no other. */}
          {self.createTime && (
            <Card
              title="Tokens"
              actions={
                <button onClick={() => setAsking(true)}>
                  <Plus /> New token
                </button>
              }
            >
              <Tokens tokens={self.tokens} />
            </Card>
          )}
          <Keys keys={accessKeys} />
          {asking && <TokenDialog user={self.name} onMade={setSecret} onClose={() => setAsking(false)} />}
        </>
      )}
    </Loaded>
  );
}
