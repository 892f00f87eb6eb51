import { Columns3, Pencil, Tag, User, Network } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "react-router";
import { useApi } from "../api/client";
import {
  InheritedTagsDocument,
  TracedColumnsDocument,
  type AnnotationFieldsFragment,
  type InheritedTagsQuery,
} from "../api/generated";
import { LabelBadges, ownersOf } from "../catalog/labels";
import { TextFilter } from "../ui/fields";
import { bytes, count, number } from "../ui/format";
import { Card, Facts } from "../ui/layout";
import { Empty, Failure, Loading, Notice } from "../ui/states";
import { url, useFilters, workflowUrl } from "../ui/url";
import { Marked, Time } from "../ui/values";
import { AnnotationDialog, blankAnnotation } from "./AnnotationDialog";
import type { Table } from "./TablePage";

type InheritedTag = NonNullable<InheritedTagsQuery["table"]>["inheritedTags"][number];

function InheritedBadge({ table, inherited }: { table: string; inherited: InheritedTag }): ReactNode {
  const origin = inherited.originTable ? `${inherited.originTable}.${inherited.originColumn}` : "another project";
  return (
    <Link
      className="badge inherited"
      title={[origin, ...inherited.via, inherited.column].join(" → ")}
      to={url("/explore", { table, column: inherited.column })}
    >
      <Tag />
      <span className="clip">
        {inherited.tag} from {origin}
      </span>
    </Link>
  );
}

function Columns(props: {
  table: Table;
  inherited: InheritedTag[];
  onEdit: (annotation: AnnotationFieldsFragment) => void;
}): ReactNode {
  const { table } = props;
  const [filter, setFilters] = useFilters();
  const find = filter("find");
  const hasSchema = table.columns.length > 0;
  const traced = useApi(TracedColumnsDocument, { table: table.name }, { enabled: !hasSchema });
  const annotations = new Map(table.columnAnnotations.map((annotation) => [annotation.column, annotation]));
  const names = new Set([
    ...(traced.data?.columnLineage.columns.filter((name) => name !== "*") ?? []),
    ...annotations.keys(),
  ]);
  const columns = hasSchema
    ? table.columns
    : [...names].map((name) => ({ name, type: "", comment: null, nullable: true, isPartition: false }));
  const rows = columns
    .map((column) => ({
      ...column,
      annotation: annotations.get(column.name.toLowerCase()) ?? blankAnnotation(column.name.toLowerCase()),
    }))
    .filter(({ name, comment, annotation }) =>
      [name, comment, annotation.description, ...annotation.tags].join("\n").toLowerCase().includes(find.toLowerCase()),
    );

  if (traced.isLoading) return <Loading />;
  return (
    <Card
      title={count(columns.length, "column")}
      actions={<TextFilter label="Find a column" value={find} onChange={(find) => setFilters({ find })} />}
    >
      <Failure error={traced.error} />
      {!hasSchema && columns.length > 0 && (
        <Notice tone="info">
          These are the columns that SQL in the history names. <Link to="/import">Import a schema</Link> for all of
          them, with their types.
        </Notice>
      )}
      {rows.length === 0 ? (
        <Empty icon={Columns3} title={columns.length > 0 ? "No column matches" : "The columns are unknown"}>
          {columns.length === 0 && <Link to="/import">Import an export of information_schema.columns</Link>}
        </Empty>
      ) : (
        <table className="list column-list">
          <thead>
            <tr>
              <th>Name</th>
              <th>Type</th>
              <th>Description</th>
              <th>
                <span className="unseen">Actions</span>
              </th>
            </tr>
          </thead>
          <tbody>
            {rows.map(({ name, type, comment, nullable, isPartition, annotation }) => (
              <tr key={name}>
                <td>
                  <code>
                    <Marked text={name} search={find} />
                  </code>
                </td>
                <td>
                  <code className="muted">{type}</code>
                </td>
                <td className="fill">
                  {annotation.description && <p className="prose">{annotation.description}</p>}
                  {comment && <p className={annotation.description ? "prose muted" : "prose"}>{comment}</p>}
                  <div className="badges">
                    {isPartition && <span className="badge">Partition key</span>}
                    {!nullable && !isPartition && <span className="badge">Not null</span>}
                    <LabelBadges {...annotation} />
                    {props.inherited
                      .filter(({ column }) => column === annotation.column)
                      .map((inherited) => (
                        <InheritedBadge key={inherited.tag} table={table.name} inherited={inherited} />
                      ))}
                    {annotation.stoppedTags.map((tag) => (
                      <span key={tag} className="badge">
                        <span className="clip">{tag} stops here</span>
                      </span>
                    ))}
                    {annotation.owners.map((owner) => (
                      <span key={owner} className="badge">
                        <User /> <span className="clip">{owner}</span>
                      </span>
                    ))}
                  </div>
                </td>
                <td className="tight">
                  <Link
                    className="button quiet icon"
                    title={`Follow ${name}`}
                    to={url("/explore", { table: table.name, column: name })}
                  >
                    <Network />
                  </Link>
                  <button className="quiet icon" title={`Edit ${name}`} onClick={() => props.onEdit(annotation)}>
                    <Pencil />
                  </button>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Card>
  );
}

function times(amount: number, last: string | null): ReactNode {
  return amount === 0 ? (
    "Never"
  ) : (
    <>
      {count(amount, "time")}
      <small className="clip muted">
        Latest: <Time relative value={last} />
      </small>
    </>
  );
}

export function Overview({ table }: { table: Table }): ReactNode {
  const [editing, setEditing] = useState<AnnotationFieldsFragment>();
  const inheritance = useApi(InheritedTagsDocument, { name: table.name });
  const inherited = inheritance.data?.table?.inheritedTags ?? [];
  const { annotation, usage } = table;
  const owners = ownersOf(table).map((owner) => (
    <Link key={owner} className="badge" to={url("/search", { owner })}>
      <User /> <span className="clip">{owner}</span>
    </Link>
  ));
  const edit = (
    <button className="quiet" onClick={() => setEditing(annotation)}>
      <Pencil /> Edit
    </button>
  );
  return (
    <div className="overview">
      <div className="stack">
        <Failure error={inheritance.error} retry={inheritance.refetch} />
        <Columns table={table} inherited={inherited} onEdit={setEditing} />
      </div>
      <div className="stack">
        <Card title="About" actions={edit} padded>
          {annotation.description ? (
            <p className="prose">{annotation.description}</p>
          ) : (
            <p className="muted">No description yet.</p>
          )}
          <Facts
            facts={{
              Owners: owners.length > 0 && <div className="badges">{owners}</div>,
              Tags: annotation.tags.length > 0 && (
                <div className="badges">
                  <LabelBadges tags={annotation.tags} />
                </div>
              ),
              Terms: annotation.terms.length > 0 && (
                <div className="badges">
                  <LabelBadges terms={annotation.terms} />
                </div>
              ),
              Edited: annotation.editTime && (
                <>
                  <Time relative value={annotation.editTime} /> by {annotation.editor}
                </>
              ),
            }}
          />
        </Card>
        <Card title="Facts" padded>
          <Facts
            facts={{
              Project: table.project && <Link to={url("/search", { project: table.project })}>{table.project}</Link>,
              "Made by": table.producer && (
                <Link to={workflowUrl(table.producer.workflow, { node: table.producer.name })}>
                  {table.producer.workflow}/{table.producer.name}
                </Link>
              ),
              Rows: table.rowCount !== null && number(table.rowCount),
              Size: table.bytes !== null && bytes(table.bytes),
              Lifecycle: table.lifecycle && count(table.lifecycle, "day"),
              Created: table.createTime && <Time value={table.createTime} />,
              "Data changed": table.modifyTime && <Time value={table.modifyTime} />,
              Read: times(usage.readCount, usage.lastReadTime),
              Written: times(usage.writeCount, usage.lastWriteTime),
            }}
          />
        </Card>
      </div>
      {editing && (
        <AnnotationDialog
          table={table.name}
          annotation={editing}
          inheritedTags={inherited.filter(({ column }) => column === editing.column).map(({ tag }) => tag)}
          onClose={() => setEditing(undefined)}
        />
      )}
    </div>
  );
}
