import "./sql.css";
import { keepPreviousData } from "@tanstack/react-query";
import { Play, SquareTerminal } from "lucide-react";
import { useEffect, useMemo, useRef, useState, type ReactNode } from "react";
import { Link } from "react-router";
import { homeProject } from "../access/viewer";
import { refresh, useApi, useChange } from "../api/client";
import { AnalyzeScriptDocument, ProjectsDocument, SubmitJobDocument, type ProblemFragment } from "../api/generated";
import { JobOutput } from "../jobs/JobOutput";
import { isActive, useJob, type Job } from "../jobs/useJob";
import { Choice } from "../ui/fields";
import { Title } from "../ui/layout";
import { Empty, Failure, Loading } from "../ui/states";
import { useFilters, useSettled } from "../ui/url";
import { Editor, type EditorHandle } from "./Editor";
import { Preview } from "./Preview";

interface Draft {
  code: string;
  project: string;
  values: Record<string, string>;
  /** The job that was last run from it. */
  job?: string;
}

const draftKey = "headwater.draft";

function savedDraft(): Draft {
  return {
    code: "",
    project: homeProject(),
    values: {},
    ...(JSON.parse(sessionStorage.getItem(draftKey) ?? "{}") as Partial<Draft>),
  };
}

function save(draft: Draft): void {
  try {
    sessionStorage.setItem(draftKey, JSON.stringify(draft));
  } catch {
    // A script too large for the browser's storage can still be edited and run.
  }
}

function draftOf({ id, code, project, parameters }: Job): Draft {
  return { job: id, code, project, values: Object.fromEntries(parameters.map(({ key, value }) => [key, value])) };
}

function parameterNames(code: string): string[] {
  return [...new Set(Array.from(code.matchAll(/\$\{([\w.-]+)\}/g), ([, name = ""]) => name))];
}

/** A parameter left empty has no value, so that the job fails rather than running with a hole in it. */
function parametersOf({ code, values }: Draft): { key: string; value: string }[] {
  const used = new Set(parameterNames(code));
  return Object.entries(values).flatMap(([key, value]) => (used.has(key) && value !== "" ? [{ key, value }] : []));
}

function Workbench({
  initial,
  job,
  jobError,
}: {
  initial: Draft;
  job: Job | undefined;
  jobError: Error | null;
}): ReactNode {
  const [filter, setFilters] = useFilters();
  const [selected, setSelected] = useState("");
  const [draft, setDraft] = useState(initial);
  const editor = useRef<EditorHandle>(null);
  const projects = useApi(ProjectsDocument, {}).data?.projects.map(({ name }) => name) ?? [];
  const submit = useChange(SubmitJobDocument);
  function edit(changes: Partial<Draft>): void {
    setDraft((old) => ({ ...old, ...changes }));
    if (filter("code")) setFilters({ code: "" });
  }
  const show = (problem: ProblemFragment): void => editor.current?.show(problem);

  const settled = useSettled(draft, 300);
  useEffect(() => save(draft), [draft]);
  const analysis = useApi(
    AnalyzeScriptDocument,
    { sql: settled.code, project: settled.project, parameters: parametersOf(settled) },
    { placeholderData: keepPreviousData, gcTime: 0 },
  );
  const statements = settled === draft && !analysis.isPlaceholderData ? analysis.data?.analyze : undefined;
  const failure = job?.status === "FAILED" && job.code === draft.code ? job.diagnostics : undefined;
  const problems = useMemo(
    () => failure ?? statements?.flatMap(({ diagnostics }) => diagnostics),
    [failure, statements],
  );

  // A job may have changed the tables that completion and the preview know.
  const ended = job?.endTime;
  useEffect(() => {
    if (ended) void refresh();
  }, [ended]);

  const code = selected || draft.code;
  const canRun = code.trim() !== "" && !submit.isPending && !isActive(job);
  function run(): void {
    if (!canRun) return;
    const input = { code, project: draft.project, parameters: parametersOf(draft) };
    submit.mutate(
      { input },
      {
        onSuccess: ({ submitJob: { id } }) => {
          edit({ job: id });
          setFilters({ job: id });
        },
      },
    );
  }

  return (
    <div className="workbench">
      <div className="toolbar">
        <button className="primary" title="Ctrl+Enter" disabled={!canRun} onClick={run}>
          <Play /> {selected ? "Run selection" : "Run"}
        </button>
        <label className="parameter">
          <span className="muted">in project</span>
          <Choice label="Project" value={draft.project} options={projects} onChange={(project) => edit({ project })} />
        </label>
        {parameterNames(draft.code).map((name) => (
          <label key={name} className="parameter">
            <code>{name}</code>
            <input
              value={Object.hasOwn(draft.values, name) ? draft.values[name] : ""}
              onChange={({ target }) => edit({ values: { ...draft.values, [name]: target.value } })}
            />
          </label>
        ))}
        <span className="grow" />
        {job && <Link to={`/jobs/${job.id}`}>Job {job.id}</Link>}
      </div>
      <Editor
        ref={editor}
        initialCode={initial.code}
        project={draft.project}
        problems={problems}
        onChange={(code) => edit({ code })}
        onSelect={setSelected}
        onRun={run}
      />
      <Preview analysis={analysis} onShow={show} />
      <div className="lower">
        <Failure error={submit.error ?? jobError} />
        {job ? (
          <JobOutput key={job.id} job={job} onShow={show} />
        ) : (
          <Empty icon={SquareTerminal} title="Run the script to see its result here" />
        )}
      </div>
    </div>
  );
}

/** Starts from the job in the address, or else the code in it, or else what was last typed in this tab. */
export default function SqlPage(): ReactNode {
  const [filter] = useFilters();
  const query = useJob(filter("job"));
  const job = query.data?.job ?? undefined;
  const [initial, setInitial] = useState<Draft>();
  if (!initial && !query.isLoading) {
    const saved = savedDraft();
    setInitial(job && job.id !== saved.job ? draftOf(job) : { ...saved, code: filter("code") || saved.code });
  }
  return (
    <>
      <Title>SQL</Title>
      {initial ? <Workbench initial={initial} job={job} jobError={query.error} /> : <Loading />}
    </>
  );
}
