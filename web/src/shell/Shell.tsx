import { skipToken, useMutation, useQuery } from "@tanstack/react-query";
import {
  BookOpen,
  Braces,
  Cable,
  Gauge,
  History,
  House,
  KeyRound,
  ListChecks,
  LogOut,
  Moon,
  Search,
  ShieldCheck,
  SquareFunction,
  SquareTerminal,
  Sun,
  Upload,
  Workflow,
  Network,
} from "lucide-react";
import { Fragment, Suspense, type ReactNode } from "react";
import { Link, NavLink, Outlet, useLocation, useNavigate } from "react-router";
import { setViewer } from "../access/viewer";
import { queryClient, request, send, signedOutKey } from "../api/client";
import { SessionDocument, type SessionQuery } from "../api/generated";
import { TablePicker } from "../catalog/TablePicker";
import { DropAnywhere } from "../imports/DropAnywhere";
import { setTimeZone, timeZone } from "../ui/format";
import { Failure, Loaded, Loading } from "../ui/states";
import { tableUrl, url } from "../ui/url";
import { PageBoundary } from "./PageBoundary";
import { SignIn } from "./SignIn";
import { chooseTheme, useTheme } from "./theme";

const sections = [
  [
    { to: "/", label: "Home", Icon: House },
    { to: "/search", label: "Catalog", Icon: Search },
    { to: "/explore", label: "Lineage", Icon: Network },
    { to: "/quality", label: "Quality", Icon: ShieldCheck },
    { to: "/glossary", label: "Tags and terms", Icon: BookOpen },
  ],
  [
    { to: "/sql", label: "SQL", Icon: SquareTerminal },
    { to: "/code", label: "Functions", Icon: SquareFunction },
    { to: "/jobs", label: "Jobs", Icon: ListChecks },
    { to: "/workflows", label: "Workflows", Icon: Workflow },
    { to: "/history", label: "History", Icon: History },
    { to: "/coverage", label: "Coverage", Icon: Gauge },
  ],
  [
    { to: "/sources", label: "Data sources", Icon: Cable },
    { to: "/import", label: "Import", Icon: Upload },
    { to: "/access", label: "Access", Icon: KeyRound },
    { to: "/graphiql", label: "API", Icon: Braces },
  ],
];

function Sidebar({ version }: { version: string }): ReactNode {
  return (
    <nav className="sidebar" aria-label="Pages">
      <Link className="brand" to="/">
        <img src="/logo.svg" alt="" width={26} height={26} />
        <span>Headwater</span>
      </Link>
      {sections.map((links, i) => (
        <Fragment key={i}>
          {i > 0 && <hr />}
          {links.map(({ to, label, Icon }) => (
            <NavLink key={to} to={to} title={label}>
              <Icon />
              <span>{label}</span>
            </NavLink>
          ))}
        </Fragment>
      ))}
      <small className="muted">
        Times in {timeZone()}
        <br />
        Version {version}
      </small>
    </nav>
  );
}

function TopBar({ viewer }: { viewer: string }): ReactNode {
  const navigate = useNavigate();
  const other = useTheme() === "dark" ? "light" : "dark";
  const signOut = useMutation({
    mutationFn: () => send("DELETE", "/session"),
    onSuccess: () => {
      // The next person at this tab is not to find the last one's SQL.
      sessionStorage.clear();
      queryClient.setQueryData(signedOutKey, true);
    },
  });
  return (
    <header className="topbar">
      <TablePicker
        label="Search tables, columns, comments and tags"
        shortcut
        onPick={(name) => void navigate(tableUrl(name))}
        onSearch={(text) => void navigate(url("/search", { text }))}
      />
      <Failure error={signOut.error} />
      <Link className="muted" to="/access">
        {viewer}
      </Link>
      <button className="quiet icon" title={`Use the ${other} theme`} onClick={() => chooseTheme(other)}>
        {other === "dark" ? <Moon /> : <Sun />}
      </button>
      <button className="quiet icon" title="Sign out" onClick={() => signOut.mutate()}>
        <LogOut />
      </button>
    </header>
  );
}

async function loadSession(): Promise<SessionQuery> {
  const session = await request(SessionDocument, {});
  setTimeZone(session.server.timeZone);
  setViewer(session.viewer);
  return session;
}

export function Shell(): ReactNode {
  const session = useQuery({ queryKey: ["session"], queryFn: loadSession });
  const signedOut = useQuery<boolean>({ queryKey: signedOutKey, queryFn: skipToken }).data;
  const { pathname } = useLocation();
  if (signedOut) return <SignIn />;
  return (
    <Loaded query={session}>
      {({ viewer, server }) => (
        <div className="shell">
          <a className="button skip" href="#main">
            Skip to the page
          </a>
          <Sidebar version={server.version} />
          <TopBar viewer={viewer.name} />
          <main id="main" tabIndex={-1} key={pathname}>
            <PageBoundary>
              <Suspense fallback={<Loading />}>
                <Outlet />
              </Suspense>
            </PageBoundary>
          </main>
          <DropAnywhere />
        </div>
      )}
    </Loaded>
  );
}
