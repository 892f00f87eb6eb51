import type { ReactNode } from "react";
import { homeProject } from "../access/viewer";
import type { FedTableFragment } from "../api/generated";
import { Field } from "../ui/fields";
import { count } from "../ui/format";
import { TableLink, Time } from "../ui/values";

export function Feeds({ feeds }: { feeds: FedTableFragment[] }): ReactNode {
  if (feeds.length === 0) return <span className="muted">No table yet</span>;
  return (
    <ul className="plain">
      {feeds.map(({ table, instId, time }) => (
        <li key={table} className="row">
          <TableLink name={table} />
          <span className="muted" title={`Task ${instId}`}>
            <Time value={time} relative />
          </span>
        </li>
      ))}
    </ul>
  );
}

export function DropWarning({ feeds }: { feeds: FedTableFragment[] }): ReactNode {
  return <p>It has fed {count(feeds.length, "table")}. Jobs that need it fail until it is back.</p>;
}

export function ProjectField({ projects }: { projects: string[] }): ReactNode {
  return (
    <Field label="Project">
      <select name="project" defaultValue={homeProject()}>
        {projects.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </Field>
  );
}
