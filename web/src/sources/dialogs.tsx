import { useState, type ReactNode } from "react";
import { useNavigate } from "react-router";
import { homeProject } from "../access/viewer";
import { useChange } from "../api/client";
import {
  RemoveDataSourceDocument,
  SetDataSourceDocument,
  SubmitSyncDocument,
  type DataSourceKind,
  type DataSourcesQuery,
} from "../api/generated";
import { Field } from "../ui/fields";
import { label } from "../ui/format";
import { Dialog } from "../ui/layout";
import { Failure } from "../ui/states";

export type Source = DataSourcesQuery["dataSources"][number];

export const kindNames = { MYSQL: "MySQL", S3: "S3 or OSS", FOLDER: "Folder" };

const settings = {
  MYSQL: { address: "Host and port", database: "Database", user: "User", secret: "Password" },
  S3: { address: "Endpoint", bucket: "Bucket", region: "Region", user: "Access key id", secret: "Secret key" },
  FOLDER: { address: "Path on the server" },
};

type Setting = "address" | "database" | "bucket" | "region" | "user" | "secret";

export function SourceDialog({ source, onClose }: { source?: Source; onClose: () => void }): ReactNode {
  const save = useChange(SetDataSourceDocument);
  const [kind, setKind] = useState<DataSourceKind>(source?.kind ?? "MYSQL");
  function submit(field: (name: string) => string): void {
    const input = {
      name: source?.name ?? field("name"),
      environment: source?.environment ?? (field("environment") as Source["environment"]),
      kind,
      address: field("address"),
      database: field("database"),
      bucket: field("bucket"),
      region: field("region"),
      user: field("user"),
      tls: field("tls"),
      secret: field("secret") || null,
      projects: field("projects")
        .split(/[\s,]+/)
        .filter(Boolean),
    };
    save.mutate({ input }, { onSuccess: onClose });
  }
  const title = source ? `Edit ${source.name}` : "New data source";
  return (
    <Dialog title={title} action="Save" busy={save.isPending} onSubmit={submit} onClose={onClose}>
      {!source && (
        <div className="row">
          <Field label="Name">
            <input name="name" required />
          </Field>
          <Field label="Environment">
            <select name="environment">
              <option value="PRODUCTION">Production</option>
              <option value="DEVELOPMENT">Development</option>
            </select>
          </Field>
          <Field label="Kind">
            <select value={kind} onChange={({ target }) => setKind(target.value as DataSourceKind)}>
              {Object.entries(kindNames).map(([value, name]) => (
                <option key={value} value={value}>
                  {name}
                </option>
              ))}
            </select>
          </Field>
        </div>
      )}
      {(Object.entries(settings[kind]) as [Setting, string][]).map(([name, text]) =>
        name === "secret" ? (
          <Field
            key={name}
            label={text}
            hint={source?.hasSecret ? "Leave it empty to keep the stored one." : undefined}
          >
            <input name={name} type="password" autoComplete="new-password" />
          </Field>
        ) : (
          <Field key={name} label={text}>
            <input name={name} defaultValue={source?.[name]} autoComplete="off" />
          </Field>
        ),
      )}
      {kind === "MYSQL" && (
        <Field label="TLS" hint="Only “verified” checks the server's certificate.">
          <select name="tls" defaultValue={source?.tls}>
            {["preferred", "required", "verified", "off"].map((mode) => (
              <option key={mode}>{mode}</option>
            ))}
          </select>
        </Field>
      )}
      <Field label="Open to" hint="The projects whose developers may use it. A developer of all projects always may.">
        <input name="projects" defaultValue={source?.projects.join(", ")} autoComplete="off" />
      </Field>
      <Failure error={save.error} />
    </Dialog>
  );
}

export function RemoveDialog({ source, onClose }: { source: Source; onClose: () => void }): ReactNode {
  const remove = useChange(RemoveDataSourceDocument);
  const { name, environment } = source;
  return (
    <Dialog
      title={`Remove ${name}?`}
      action="Remove the data source"
      busy={remove.isPending}
      onSubmit={() => remove.mutate({ name, environment }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p>Its secret is deleted, and syncs in {label(environment).toLowerCase()} that name it will fail.</p>
      <Failure error={remove.error} />
    </Dialog>
  );
}

export function SyncDialog({ source, onClose }: { source: Source; onClose: () => void }): ReactNode {
  const navigate = useNavigate();
  const submit = useChange(SubmitSyncDocument);
  const from = source.kind === "MYSQL" ? "table: users" : "path: users/*.csv";
  const starter = `from:\n  source: ${source.name}\n  ${from}\nto:\n  table: users\n  # partition: dt=20240301\n  mode: append\n`;
  return (
    <Dialog
      title={`Sync from ${source.name}`}
      action="Run"
      busy={submit.isPending}
      onSubmit={(field) =>
        submit.mutate(
          { code: field("code"), project: field("project") },
          { onSuccess: ({ submitJob }) => void navigate(`/jobs/${submitJob.id}`) },
        )
      }
      onClose={onClose}
    >
      <Field label="Definition" hint="Headwater's YAML, or the JSON of DataWorks or DataX.">
        <textarea className="definition" name="code" rows={11} spellCheck={false} defaultValue={starter} />
      </Field>
      <Field label="Project" hint="One whose name ends in _dev uses the data sources of development.">
        <input
          name="project"
          defaultValue={(source.projects[0] ?? homeProject()) + (source.environment === "DEVELOPMENT" ? "_dev" : "")}
        />
      </Field>
      <Failure error={submit.error} />
    </Dialog>
  );
}
