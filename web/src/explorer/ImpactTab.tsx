import { CircleCheck } from "lucide-react";
import { useState, type ReactNode } from "react";
import { homeProject } from "../access/viewer";
import { useApi } from "../api/client";
import {
  CompleteColumnsDocument,
  ImpactDocument,
  ProjectsDocument,
  type FindingFragment,
  type ImpactInput,
} from "../api/generated";
import { Problems } from "../jobs/Problems";
import { Choice } from "../ui/fields";
import { label, number } from "../ui/format";
import { Card, fieldsOf, Page } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";
import { useFilters } from "../ui/url";
import { TableLink } from "../ui/values";
import { Listing, Subject } from "./parts";

const subjects: Record<string, string> = {
  table: "Drop a table or column",
  function: "Drop a function",
  sql: "Proposed SQL",
};

function Findings({ title, findings }: { title: string; findings: FindingFragment[] }): ReactNode {
  if (findings.length === 0) return null;
  return (
    <Card title={`${title} (${number(findings.length)})`}>
      <Listing headings={["What", "Why", "Tables and columns", "Owners"]} rows={findings}>
        {({ kind, name, reason, tables, columns, owners }, i) => (
          <tr key={i} className="finding">
            <td>
              <span className="badge">{label(kind)}</span> <span className="name">{name}</span>
            </td>
            <td className="prose">{reason}</td>
            <td>
              {tables.map((table) => (
                <div key={table}>
                  <TableLink name={table} />
                  <small className="muted prose">
                    {columns
                      .filter((column) => column.startsWith(`${table}.`))
                      .map((column) => column.slice(table.length + 1))
                      .join(", ")}
                  </small>
                </div>
              ))}
            </td>
            <td className="prose">{owners.join(", ")}</td>
          </tr>
        )}
      </Listing>
    </Card>
  );
}

function Report({ input }: { input: ImpactInput }): ReactNode {
  const query = useApi(ImpactDocument, { input }, { gcTime: 0 });
  return (
    <Loaded query={query}>
      {({ impact: { breaks, changes, owners, diagnostics } }) => (
        <>
          <Problems problems={diagnostics} />
          {breaks.length + changes.length === 0 && (
            <Empty icon={CircleCheck} title="Nothing downstream would break or change" />
          )}
          <Findings title="Would fail to compile" findings={breaks} />
          <Findings title="Would change in value" findings={changes} />
          {owners.length > 0 && <p className="muted prose">Owners to tell: {owners.join(", ")}</p>}
        </>
      )}
    </Loaded>
  );
}

export function ImpactTab(): ReactNode {
  const [filter, setFilters] = useFilters();
  const [table, column, project] = [filter("table"), filter("column"), filter("project") || homeProject()];
  const subject = Object.hasOwn(subjects, filter("subject")) ? filter("subject") : "table";
  // SQL can be too long for an address.
  const [sql, setSql] = useState("");
  const projects = useApi(ProjectsDocument, {}).data?.projects ?? [];
  const columns = useApi(CompleteColumnsDocument, { name: table }, { enabled: table !== "" }).data?.table?.columns;
  const inputs: Record<string, ImpactInput | ""> = {
    table: table && { table, column: column || undefined },
    function: filter("function") && { project, function: filter("function") },
    sql: sql.trim() && { project, sql },
  };
  const input = inputs[subject];
  return (
    <Page title="Impact" summary="What a change would break, and which values it would alter. Nothing is run.">
      <div className="row">
        <Choice
          label="Change"
          value={subject}
          options={Object.keys(subjects)}
          describe={(option) => subjects[option] ?? option}
          onChange={(subject) => setFilters({ subject })}
        />
        {subject === "table" ? (
          <Subject pick="Find a table" />
        ) : (
          <Choice
            label="Project"
            value={project}
            options={projects.map(({ name }) => name)}
            onChange={(project) => setFilters({ project })}
          />
        )}
        {subject === "table" && table && (
          <Choice
            label="Column"
            all="The whole table"
            value={column}
            options={columns?.map(({ name }) => name) ?? []}
            onChange={(column) => setFilters({ column })}
          />
        )}
      </div>
      {subject !== "table" && (
        <form
          className="proposal"
          onSubmit={(event) => {
            event.preventDefault();
            const field = fieldsOf(event.currentTarget);
            if (subject === "sql") setSql(field("sql"));
            else setFilters({ function: field("function").trim() });
          }}
        >
          {subject === "sql" ? (
            <textarea
              name="sql"
              aria-label="Proposed SQL"
              rows={6}
              spellCheck={false}
              placeholder="ALTER TABLE orders DROP COLUMNS price;"
              defaultValue={sql}
            />
          ) : (
            <input name="function" aria-label="Function" placeholder="Function" defaultValue={filter("function")} />
          )}
          <button className="primary">Check</button>
        </form>
      )}
      {input && <Report input={input} />}
    </Page>
  );
}
