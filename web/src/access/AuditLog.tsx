import { ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { usePages } from "../api/client";
import { AuditLogDocument, type AuditOutcome } from "../api/generated";
import { Choice, TextFilter } from "../ui/fields";
import { label } from "../ui/format";
import { Card } from "../ui/layout";
import { Empty, Paged } from "../ui/states";
import { useFilters } from "../ui/url";
import { Time } from "../ui/values";
import { administeredProjects, isServerAdmin } from "./viewer";

const outcomes: AuditOutcome[] = ["ACCEPTED", "FAILED", "REFUSED"];

export function AuditLog(): ReactNode {
  const [get, setFilters] = useFilters();
  const filter = {
    user: get("user"),
    text: get("text"),
    project: get("project"),
    outcome: outcomes.find((outcome) => outcome === get("outcome")),
  };
  const pages = usePages(AuditLogDocument, { filter }, (data) => data.auditLog);
  const setProject = (project: string): void => setFilters({ project });
  return (
    <>
      <div className="row">
        <TextFilter label="Target or detail" value={filter.text} onChange={(text) => setFilters({ text })} />
        <TextFilter label="User" value={filter.user} onChange={(user) => setFilters({ user })} />
        {isServerAdmin() ? (
          <TextFilter label="Project" value={filter.project} onChange={setProject} />
        ) : (
          <Choice
            label="Project"
            all="All my projects"
            value={filter.project}
            options={administeredProjects()}
            onChange={setProject}
          />
        )}
        <Choice
          label="Outcome"
          all="Any outcome"
          value={filter.outcome ?? ""}
          options={outcomes}
          describe={label}
          onChange={(outcome) => setFilters({ outcome })}
        />
      </div>
      <Card>
        <Paged pages={pages} empty={<Empty icon={ScrollText} title="No entry matches" />}>
          {(entries) => (
            <table className="list">
              <thead>
                <tr>
                  <th>Time</th>
                  <th>User</th>
                  <th>Action</th>
                  <th>Project</th>
                  <th>Target</th>
                  <th>Detail</th>
                  <th>From</th>
                </tr>
              </thead>
              <tbody>
                {entries.map((entry) => (
                  <tr key={entry.id}>
                    <td className="tight">
                      <Time value={entry.time} />
                    </td>
                    <td>{entry.user}</td>
                    <td className="tight">
                      {entry.action}{" "}
                      {entry.outcome !== "ACCEPTED" && <span className="badge failed">{label(entry.outcome)}</span>}
                    </td>
                    <td>{entry.project}</td>
                    <td>{entry.target}</td>
                    <td className="fill">
                      <span className="clip" title={`${entry.detail} ${entry.error}`}>
                        {entry.error || entry.detail}
                      </span>
                    </td>
                    <td className="tight">
                      {entry.jobId ? <Link to={`/jobs/${entry.jobId}`}>A job</Link> : entry.address}
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
          )}
        </Paged>
      </Card>
    </>
  );
}
