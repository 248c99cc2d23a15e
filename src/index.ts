/** The library's whole public surface. docs/library.md shows it in use. */

export { openReverie, type Reverie, type ReverieOptions } from "./library/reverie.ts";
export { doctor } from "./library/doctor.ts";
export type { DoctorOptions, DoctorReport, Problem, Remedy } from "./care/doctor/report.ts";
export type { EventPage, EventPageOptions } from "./sessions/event-pages.ts";
export type { ProjectDirectory } from "./library/project-directory.ts";

export {
  ModelError,
  type Model,
  type ModelOutput,
  type ModelRequest,
  type ToolSpec,
} from "./agent/model.ts";
export { demoModel } from "./agent/providers/demo.ts";
export { connectModel, type RemoteModelOptions } from "./agent/providers/remote.ts";
export type { GoalChange } from "./agent/goals/changes.ts";
export type { PursuitOptions } from "./agent/goals/pursue.ts";
export type { Goal, GoalStatus } from "./sessions/goal.ts";
export type { TurnResult } from "./agent/result.ts";
export type { CompactOptions, CompactReport } from "./agent/compaction/explicit.ts";
export { Hooks, type HookOptions, type Occurrence, type Verdict } from "./agent/hooks/hooks.ts";
export type { Hook, HookEvent, HookTable } from "./config/hooks.ts";
export type { Tuning } from "./agent/options.ts";
export type { QueuedMessage, RunOptions, TurnProgress } from "./agent/turn-context.ts";
export type { CustomTool, ToolOptions } from "./agent/tools/options.ts";
export type {
  OnPermission,
  PermissionAnswer,
  PermissionRequest,
} from "./agent/permissions/request.ts";
export type { DreamOptions, DreamProgress, DreamReport } from "./agent/dreams/dreaming.ts";

export {
  INTERRUPTION_MARKER,
  type Block,
  type ContextMessage,
  type ImageBlock,
  type Json,
  type Message,
  type PermissionMode,
  type Place,
  type ReasoningBlock,
  type Role,
  type Sender,
  type SessionEvent,
  type Settings,
  type Settlement,
  type SpeakerReason,
  type TextBlock,
  type ToolCallBlock,
  type ToolResultBlock,
  type Usage,
} from "./sessions/events.ts";
export type { ExportFormat } from "./sessions/export/export.ts";
export { publicEvents } from "./sessions/export/public-events.ts";
export type { DivergentTurn, SessionDiff } from "./sessions/diff.ts";
export type { GraphTurn, SessionGraph } from "./sessions/graph.ts";
export type { RewindTarget } from "./sessions/rewind/targets.ts";
export type { FollowOptions } from "./sessions/follow.ts";
export type { ForkOptions } from "./sessions/fork.ts";
export type { CheckpointSummary, FileChange, FileVersion } from "./sessions/rewind/listing.ts";
export type { RedoOptions, RewindOptions, RewindReport } from "./sessions/rewind/rewind.ts";
export type { Session, SubmitOptions } from "./sessions/session.ts";
export type { CreateOptions, ListOptions, Sessions } from "./sessions/sessions.ts";
export type { ForkOrigin, Source } from "./sessions/state.ts";
export type { Presence, SessionSummary } from "./sessions/summary.ts";
export type { SettledTurn, Transcript, TurnSummary } from "./sessions/transcript.ts";
export type { OpenTurn } from "./sessions/turn.ts";
export type { NewMessage, Prompt } from "./sessions/validation.ts";

export type { BlamedLine } from "./memory/blame.ts";
export type { MemoryExport } from "./memory/export.ts";
export type { HistoryFilter } from "./memory/history.ts";
export type { NoteImportReport } from "./memory/import.ts";
export type { Memory, NoteListOptions, ScopeOptions, ScopeStatus } from "./memory/memory.ts";
export type { AddOptions, AnyNoteType, Note, NoteSource, NoteType, Scope } from "./memory/note.ts";
export type { NoteChange } from "./memory/notes.ts";
export type { Revision, RevisionKind } from "./memory/revisions.ts";
export type { Change } from "./memory/changes.ts";
export type { Refusal } from "./memory/dreams/commit.ts";
export type { UndoOptions, UndoReport } from "./memory/dreams/undo.ts";
export type { Conflict } from "./memory/merge.ts";
export type { Part, PartChange } from "./memory/parts/membership.ts";
export type { Mode } from "./memory/parts/modes.ts";
export type { Parts } from "./memory/parts/parts.ts";
export type { Identity, PartStatus, Relationship } from "./memory/parts/roster.ts";
export type { Candidate } from "./memory/review/candidate.ts";
export type { Candidates } from "./memory/review/candidates.ts";
export type { WriteMode } from "./memory/review/queue.ts";
export type { ImportOptions, ImportProgress, ImportReport } from "./importers/report.ts";
export type { SearchHit } from "./indexes/search/hits.ts";
export type { SearchOptions } from "./indexes/search/query.ts";
export type { AgentDefinition } from "./agent/subagents/definition.ts";
export type { AgentListing, FoundAgent } from "./agent/subagents/folders.ts";
export type { SubagentProgress } from "./agent/subagents/progress.ts";
export type { Job as LoopJob, LoopRun } from "./work/loops/jobs.ts";
export type { Loops, LoopScope, LoopWatchOptions } from "./work/loops/loops.ts";
export type { LoopDelivery, LoopOccurrence } from "./work/loops/occurrence.ts";
export type { Loop, LoopOptions } from "./work/loops/registry.ts";
export type { WaitingMessage } from "./sessions/inbox.ts";
export type { Messages, SendOptions, SentMessage } from "./work/messages.ts";
export type { Activity } from "./work/tasks/activity.ts";
export type { RenumberedTask } from "./work/tasks/project-merge.ts";
export type { Task, TaskId, TaskStatus } from "./work/tasks/task.ts";
export type { NewTask, TaskChanges, Tasks } from "./work/tasks/tasks.ts";
export type { Leaving, SyncOptions, SyncProgress, SyncReport } from "./sync/options.ts";
export type { Remote } from "./sync/remotes.ts";
export type { Worktree } from "./workspace/worktrees.ts";
export type { Project, Workplace } from "./projects/projects.ts";

export { ReverieError, type ErrorCode, type ErrorKind } from "./base/errors.ts";
export { writeOutputFile } from "./base/output-file.ts";
export type { Page, PageOptions } from "./base/page.ts";
export type { OnWarning, Warning } from "./base/warning.ts";
export type { BackupOptions, BackupReport } from "./care/backup/backup.ts";
export type { RestoreOptions, RestoreReport } from "./care/backup/restore.ts";
export type { GcOptions, GcReport } from "./care/gc/gc.ts";
export type { SpaceKind, Stats, StatsOptions } from "./care/stats.ts";
export type { PurgeProgress } from "./purge/operation.ts";
export type { PurgePreview } from "./purge/preview.ts";
export type { PurgeOptions, PurgeReport, PurgeTarget } from "./purge/purge.ts";
