import { Cable, Pencil, Plus, Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { isServerAdmin } from "../access/viewer";
import { useApi, useChange } from "../api/client";
import { DataSourcesDocument, TestDataSourceDocument } from "../api/generated";
import { label } from "../ui/format";
import { Card, Page } from "../ui/layout";
import { Empty, Failure, Loaded, Notice } from "../ui/states";
import { kindNames, RemoveDialog, SourceDialog, SyncDialog, type Source } from "./dialogs";

export default function SourcesPage(): ReactNode {
  const sources = useApi(DataSourcesDocument, {});
  const test = useChange(TestDataSourceDocument);
  const [dialog, setDialog] = useState<ReactNode>();
  const onClose = (): void => setDialog(undefined);
  const add = isServerAdmin() && (
    <button className="primary" onClick={() => setDialog(<SourceDialog onClose={onClose} />)}>
      <Plus /> New data source
    </button>
  );
  const row = (source: Source): ReactNode => {
    const { name, environment } = source;
    return (
      <tr key={`${name} ${environment}`}>
        <td>
          <strong>{name}</strong>
        </td>
        <td>{label(environment)}</td>
        <td className="tight">{kindNames[source.kind]}</td>
        <td className="fill">
          <code className="clip">{[source.address, source.database, source.bucket].filter(Boolean).join("/")}</code>
        </td>
        <td>{source.user}</td>
        <td>{source.hasSecret ? "Stored" : <span className="muted">None</span>}</td>
        <td className="tight">
          <button disabled={test.isPending} onClick={() => test.mutate({ name, environment })}>
            Test
          </button>{" "}
          <button onClick={() => setDialog(<SyncDialog source={source} onClose={onClose} />)}>Sync</button>
        </td>
        <td className="tight">
          <button
            className="quiet icon"
            title={`Edit ${name}`}
            onClick={() => setDialog(<SourceDialog source={source} onClose={onClose} />)}
          >
            <Pencil />
          </button>
          <button
            className="quiet icon"
            title={`Remove ${name}`}
            onClick={() => setDialog(<RemoveDialog source={source} onClose={onClose} />)}
          >
            <Trash2 />
          </button>
        </td>
      </tr>
    );
  };
  return (
    <Page title="Data sources" summary="What syncs read and write. A secret cannot be read back." actions={add}>
      <Failure error={test.error} />
      {test.isSuccess && <Notice tone="info">{test.variables.name} answers.</Notice>}
      <Card>
        <Loaded query={sources}>
          {({ dataSources }) =>
            dataSources.length === 0 ? (
              <Empty icon={Cable} title="No data sources yet">
                Name a MySQL database, a bucket or a folder, and syncs can copy from it.
              </Empty>
            ) : (
              <table className="list">
                <thead>
                  <tr>
                    <th>Name</th>
                    <th>Environment</th>
                    <th>Kind</th>
                    <th>Address</th>
                    <th>User</th>
                    <th>Secret</th>
                    <th colSpan={2}>
                      <span className="unseen">Actions</span>
                    </th>
                  </tr>
                </thead>
                <tbody>{dataSources.map(row)}</tbody>
              </table>
            )
          }
        </Loaded>
      </Card>
      {dialog}
    </Page>
  );
}
