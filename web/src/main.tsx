import "./ui/base.css";
import "./ui/components.css";
import "./shell/shell.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { Compass } from "lucide-react";
import { lazy, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, Link, Route, Routes } from "react-router";
import { queryClient } from "./api/client";
import { HomePage } from "./catalog/HomePage";
import { SearchPage } from "./catalog/SearchPage";
import { VocabularyPage } from "./catalog/VocabularyPage";
import { ImportPage } from "./imports/ImportPage";
import { Shell } from "./shell/Shell";
import { Title } from "./ui/layout";
import { Empty } from "./ui/states";

// These bring CodeMirror, React Flow or GraphiQL with them.
const TablePage = lazy(() => import("./table/TablePage"));
const ExplorerPage = lazy(() => import("./explorer/ExplorerPage"));
const SqlPage = lazy(() => import("./sql/SqlPage"));
const CodePage = lazy(() => import("./code/CodePage"));
const SourcesPage = lazy(() => import("./sources/SourcesPage"));
const QualityPage = lazy(() => import("./quality/QualityPage"));
const JobsPage = lazy(() => import("./jobs/JobsPage"));
const JobPage = lazy(() => import("./jobs/JobPage"));
const WorkflowsPage = lazy(() => import("./workflows/WorkflowsPage"));
const WorkflowPage = lazy(() => import("./workflows/WorkflowPage"));
const HistoryPage = lazy(() => import("./history/HistoryPage"));
const CoveragePage = lazy(() => import("./history/CoveragePage"));
const AccessPage = lazy(() => import("./access/AccessPage"));
const GraphiqlPage = lazy(() => import("./graphiql/GraphiqlPage"));

const notFound = (
  <Empty icon={Compass} title="There is no such page">
    <Title>No such page</Title>
    <Link to="/">Go to the start</Link>
  </Empty>
);

createRoot(document.getElementById("root") ?? document.body).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <BrowserRouter useTransitions={false}>
        <Routes>
          <Route element={<Shell />}>
            <Route index element={<HomePage />} />
            <Route path="search" element={<SearchPage />} />
            <Route path="table" element={<TablePage />} />
            <Route path="explore" element={<ExplorerPage />} />
            <Route path="glossary" element={<VocabularyPage />} />
            <Route path="sql" element={<SqlPage />} />
            <Route path="code" element={<CodePage />} />
            <Route path="jobs" element={<JobsPage />} />
            <Route path="jobs/:id" element={<JobPage />} />
            <Route path="workflows" element={<WorkflowsPage />} />
            <Route path="workflows/:name" element={<WorkflowPage />} />
            <Route path="sources" element={<SourcesPage />} />
            <Route path="quality" element={<QualityPage />} />
            <Route path="history" element={<HistoryPage />} />
            <Route path="coverage" element={<CoveragePage />} />
            <Route path="import" element={<ImportPage />} />
            <Route path="access" element={<AccessPage />} />
            <Route path="graphiql" element={<GraphiqlPage />} />
            <Route path="*" element={notFound} />
          </Route>
        </Routes>
      </BrowserRouter>
    </QueryClientProvider>
  </StrictMode>,
);
