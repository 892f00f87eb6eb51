import type { ReactNode } from "react";
import { Page, Tabs } from "../ui/layout";
import { useFilters } from "../ui/url";
import { AuditLog } from "./AuditLog";
import { Credentials } from "./Credentials";
import { Users } from "./Users";
import { administeredProjects, isServerAdmin } from "./viewer";

export default function AccessPage(): ReactNode {
  const [filter, setFilters] = useFilters();
  const own = { id: "you", label: "You", content: <Credentials /> };
  const forAdmins = [
    { id: "users", label: "Users", content: <Users /> },
    { id: "audit", label: "Audit log", content: <AuditLog /> },
  ];
  const tabs = isServerAdmin() || administeredProjects().length > 0 ? [own, ...forAdmins] : [own];
  const current = tabs.find(({ id }) => id === filter("tab")) ?? own;
  return (
    <Page title="Access" summary="Who may do what, with which credentials, and who changed what.">
      <Tabs tabs={tabs} current={current.id} onSelect={(tab) => setFilters({ tab })} />
      <div className="stack" role="tabpanel" aria-label={current.label}>
        {current.content}
      </div>
    </Page>
  );
}
