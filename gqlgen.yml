schema: schema.graphql
exec:
  package: generated
  filename: graph/generated/generated.go
model:
  package: model
  filename: graph/model/models_gen.go
omit_complexity: true
omit_getters: true
omit_root_models: true
omit_enum_json_marshalers: true
omit_gqlgen_version_in_file_notice: true
skip_mod_tidy: true
skip_validation: true
models:
  Long:
    model:
      - github.com/99designs/gqlgen/graphql.Int64
      - github.com/99designs/gqlgen/graphql.Int
      - github.com/99designs/gqlgen/graphql.Uint64
  Severity: {model: headwater/sql/diag.Severity}
  Diagnostic:
    model: headwater/sql/diag.Diagnostic
    fields:
      message: {fieldName: Text}
      suggestion: &resolved {resolver: true}
      line: *resolved
      column: *resolved
  Engine: {model: headwater/engine/job.Engine}
  JobKind: {model: headwater/engine/job.Kind}
  JobStatus: {model: headwater/engine/job.Status}
  Job:
    model: headwater/engine/job.Job
    fields:
      owner: *resolved
      result: *resolved
      parentId: *resolved
  JobConnection: {model: headwater/graph/model.JobConnection}
  Project:
    model: headwater/catalog.Project
    fields:
      owner: *resolved
      createTime: {fieldName: Created}
  TableKind: {model: headwater/catalog.Kind}
  Table:
    model: headwater/catalog.Table
    fields:
      project: *resolved
      renamedTo: *resolved
      comment: *resolved
      owner: *resolved
      createTime: {fieldName: Created}
      alterTime: {fieldName: Altered}
      modifyTime: {fieldName: Modified}
      dropTime: {fieldName: DroppedAt}
      lifecycle: *resolved
      rowCount: *resolved
      bytes: *resolved
      viewText: *resolved
      ddl: *resolved
      columns: *resolved
      annotation: *resolved
      columnAnnotations: *resolved
      inheritedTags: *resolved
      qualityStatus: *resolved
      producer: *resolved
  TableConnection: {model: headwater/graph/model.TableConnection}
  Column: {model: headwater/graph/model.Column}
  SchemaVersion:
    model: headwater/catalog.Schema
    fields:
      columns: *resolved
  Function:
    model: headwater/catalog.Function
    fields:
      createTime: {fieldName: Created}
      modifyTime: {fieldName: Modified}
      className: *resolved
      feeds: *resolved
  TableProfile: {model: headwater/engine/sqljob.Profile}
  ColumnProfile: {model: headwater/engine/sqljob.ColumnProfile}
  SearchFilter: {model: headwater/discovery.Filter}
  SearchMatch: {model: headwater/catalog/search.Match}
  SearchHit: {model: headwater/discovery.Hit}
  SearchIndex: {model: headwater/discovery.Status}
  FunctionHit: {model: headwater/discovery.Function}
  Annotation: {model: headwater/annotations.Annotation}
  AnnotationInput: {model: headwater/annotations.Edit}
  InheritedTag: {model: headwater/annotations.InheritedTag}
  Tag: {model: headwater/annotations.Label}
  GlossaryTerm: {model: headwater/annotations.Label}
  RecordSummary: {model: headwater/tasks_history.Summary}
  TaskConnection: {model: headwater/graph/model.TaskConnection}
  TableUsage:
    model: headwater/tasks_history.Usage
    fields:
      readCount: {fieldName: Reads}
      writeCount: {fieldName: Writes}
      lastReadTime: {fieldName: LastRead}
      lastWriteTime: {fieldName: LastWrite}
  Import:
    model: headwater/ingest.Import
    fields:
      id: *resolved
  ImportProblem: {model: headwater/ingest.Problem}
  ImportKind: {model: headwater/ingest.Kind}
  ImportStatus: {model: headwater/ingest.Status}
  Direction: {model: headwater/lineage.Direction}
  LineageView: {model: headwater/lineage.View}
  LineageGraph:
    model: headwater/lineage.Graph
    fields:
      nodes: *resolved
      tables: {fieldName: Nodes}
      edges: *resolved
  LineageNode:
    model: headwater/lineage.Node
    fields:
      upstreamCount: {fieldName: Upstream}
      downstreamCount: {fieldName: Downstream}
  LineagePaths:
    model: headwater/lineage.Paths
    fields:
      paths: *resolved
  ColumnGraph:
    model: headwater/lineage.ColumnGraph
    fields:
      edges: *resolved
  LineageTotals: {model: headwater/lineage.Totals}
  TraceOutcome: {model: headwater/lineage.Outcome}
  LineageCoverage:
    model: headwater/lineage.Coverage
    fields:
      gaps: *resolved
  CoverageTotal: {model: headwater/lineage.Tally}
  StatementLineage:
    model: headwater/sql/trace.Lineage
    fields:
      line: *resolved
      resultColumns: {fieldName: Result}
      error: *resolved
      diagnostics: *resolved
  ColumnLineage:
    model: headwater/sql/trace.ColumnLineage
    fields:
      target: *resolved
      sources: *resolved
      influences: *resolved
      candidates: *resolved
      kind: {fieldName: Step}
      expression: *resolved
  StepKind: {model: [headwater/sql/trace.Step, headwater/tasks_history.StepKind]}
  StatementEffect:
    model: headwater/sql/trace.Effect
    fields:
      to: *resolved
  EffectKind: {model: [headwater/sql/trace.EffectKind, headwater/tasks_history.EffectKind]}
  Task:
    fields:
      functions: *resolved
      resources: *resolved
  FunctionLanguage: {model: headwater/catalog.Language}
  ResourceKind: {model: headwater/catalog.ResourceKind}
  Resource:
    model: headwater/catalog.Resource
    fields:
      digest: *resolved
      bytes: {fieldName: Size}
      table: *resolved
      partition: *resolved
      createTime: {fieldName: Created}
      modifyTime: {fieldName: Modified}
      functions: *resolved
      feeds: *resolved
  ResourceVersion: {model: headwater/catalog.ResourceVersion}
  Feed: {model: headwater/catalog.Feed}
  FunctionInput:
    model: headwater/engine/resource.Function
    fields:
      className: {fieldName: Class}
  FunctionNotes: {model: headwater/engine/resource.Notes}
  RuntimeCheck: {model: headwater/engine/udf.Check}
  WorkflowReport:
    fields:
      impact: *resolved
    model: headwater/workflow.Report
  Deployment:
    fields:
      impact: *resolved
    model: headwater/workflow.Deployment
  ImpactReport: {model: headwater/impact.Report}
  ImpactKind: {model: headwater/impact.Kind}
  ImpactFinding: {model: headwater/impact.Finding}
  LineageDiff:
    model: headwater/lineage.Diff
    fields:
      changes: *resolved
  UnreadTables: {model: headwater/lineage.Unread}
  UnreadTable:
    model: headwater/lineage.UnreadTable
    fields:
      lastReadTime: {fieldName: LastRead}
      maintainers: *resolved
  Role: {model: headwater/internal/access.Role}
  User:
    model: headwater/internal/access.User
    fields:
      role: *resolved
      projects: *resolved
      createTime: *resolved
  Token:
    model: headwater/internal/access.Token
    fields:
      createTime: {fieldName: Created}
      expireTime: {fieldName: Expires}
  IssuedToken:
    model: headwater/internal/access.IssuedToken
    fields:
      expireTime: {fieldName: Expires}
  AuditOutcome: {model: headwater/internal/audit.Outcome}
  AuditChannel: {model: headwater/internal/audit.Channel}
  AuditEntry: {model: headwater/internal/audit.Entry}
  StorageCheck: {model: headwater/doctor.Check}
  AccessKey: {model: headwater/internal/access.Key}
  AccessKeyInfo:
    model: headwater/internal/access.Key
    fields:
      owner: *resolved
      createTime: {fieldName: Created}
  PartitionRef:
    model: headwater/impact/provenance.Stale
    fields:
      causes: *resolved
  StaleCauseKind: {model: headwater/impact/provenance.CauseKind}
  PartitionGraph:
    model: headwater/impact/provenance.Graph
    fields:
      nodes: *resolved
      edges: *resolved
  RepairAction: {model: headwater/impact/repair.Action}
  RepairStepState: {model: headwater/impact/repair.State}
  QualityStatus: {model: headwater/workflow/quality.Status}
  QualityOutcome: {model: headwater/workflow/quality/rules.Outcome}
  QualityUnit: {model: headwater/workflow/quality/rules.Unit}
  QualityMonitor: {model: headwater/workflow/quality/rules.Monitor}
  QualityRule: {model: headwater/workflow/quality/rules.Rule}
  QualityCheck:
    model: headwater/workflow/quality.Check
    fields:
      instanceId: {fieldName: Instance}
  QualityResult: {model: headwater/workflow/quality.Result}
  DataSourceKind: {model: headwater/engine/datasource.Kind}
  DataSource:
    model: headwater/engine/datasource.Source
    fields:
      environment: *resolved
  LogCheckpoint: {model: headwater/engine/datasync.Checkpoint}
  LogDeliveryInput: {model: headwater/engine/datasync.Delivery}
  Environment: {model: headwater/workflow.Environment}
  Cycle: {model: headwater/workflow/cycle.Kind}
  InstanceState: {model: headwater/workflow.State}
  WorkflowRunKind: {model: headwater/workflow.RunKind}
  WorkflowChangeKind: {model: headwater/workflow/definition.ChangeKind}
  Workflow: {model: headwater/workflow.Workflow}
  WorkflowNode:
    model: headwater/workflow.Node
    fields:
      kind: {fieldName: JobKind}
      schedule: {fieldName: ScheduleText}
      parameters: *resolved
      outputs: {fieldName: OutputNames}
  WorkflowVersion: {model: headwater/workflow.Version}
  WorkflowProblem: {model: headwater/workflow/definition.Problem}
  WorkflowChange: {model: headwater/workflow/definition.Change}
  Instance:
    model: headwater/workflow.Instance
    fields: {message: {resolver: true}}
  WorkflowRun: {model: headwater/workflow.Run}
