// Generated from the Python types by `npm run protocol`. Do not edit.

export const COMM_TARGET = "jupyter-skills";
export const PROTOCOL = 4;
export const MAX_EDIT_BYTES = 1048576;
export const RUN_KEY = "jupyter_skills_run";
export const REQUEST_KEY = "jupyter_skills_request";
export const RUN_MOVED = "This run paused here. It went on in the cell that ran %skills resume.";

export type ToKernel = IHelloMessage | ICallMessage;

export type FromKernel = IWholeMessage | IUpdateMessage | IProgressMessage | IReplyMessage | IFailureMessage;

/** What a page can ask of the kernel. */
export interface ICalls {
  /** Name a folder as a source in `skills.yaml`. */
  add_source(params: { folder: string }): void;
  approve(params: { id: string }): void;
  /** What the rules make of reading a virtual path, and of writing it. */
  can(params: { path: string }): IDecisionView[];
  /** Keep the problems of every skill fresh from now on, however many there are. */
  check_all(params: Record<string, never>): void;
  /** Check unsaved text. There is no report on a file that belongs to no skill. */
  check_text(params: { path: string; text: string }): IDraftReport | null;
  /** Carry out a proposal. */
  confirm(params: { id: string }): IOutcome;
  /** Make a skill, and return its virtual path. */
  create(params: { name: string; template: string; source: string }): string;
  /** Declare the packages that `deps` suggests. */
  declare_packages(params: { path: string }): ICard;
  /** Delete the version `expected` of a file. The history keeps it. */
  delete_file(params: { path: string; expected: string }): void;
  /** Forget a skill's last tuning. */
  discard_tuning(params: { path: string }): void;
  /** Forget a proposal. */
  dismiss(params: { id: string }): void;
  /** Give an iteration, or what changed from the iteration `against` to it. */
  eval_card(params: { path: string; iteration: number; against: number | null }): ICard;
  /** List a skill's iterations, newest first. */
  eval_history(params: { path: string }): IIterationRow[];
  /** Find the files that each text names, first in the skill at the virtual path `skill`. */
  file_links(params: { texts: string[]; skill?: string | null }): IFileLink[][];
  /** Make the safe repairs. */
  fix_skill(params: { path: string }): ICard;
  /** Copy a skill to the source `to`, and return the copy's path. */
  fork_skill(params: { path: string; to: string }): string;
  /** The statement that imports a skill's exports, if it has an entrypoint. */
  import_line(params: { path: string }): string | null;
  /** Give the last run of a skill's tests in this kernel. */
  last_tests(params: { path: string }): ICard | null;
  /** Give a skill's last tuning in this kernel, unless it has been saved or discarded. */
  last_tuning(params: { path: string }): IOutcome | null;
  /** The names of the files of the skill at a virtual path, which may be broken. */
  list_files(params: { path: string }): string[];
  /** Fetch an origin, and list its skills. */
  list_origin(params: { origin: string }): IOfferedSkill[];
  /** Do what `%load_skill` does, less its output. Returns a note if no variable was bound. */
  load(params: { name: string }): string | null;
  /** Capture an agent's request, which gives each part its text. */
  measure(params: { agent: string }): void;
  /** Where the workspace and the home folder have skills that no source holds. */
  other_folders(params: Record<string, never>): IOtherFolder[];
  /** What undoing a change would do. */
  preview_restore(params: { id: string }): IRestorePreview;
  /** Work out an action on a skill's path, or on a change's id. `to` is a source to publish to. */
  propose(params: { action: "trust" | "publish" | "update" | "remove" | "restore"; subject: string; to?: string | null }): IProposalView;
  /** Fetch some of an origin's skills, by their paths there, and say what they would bring. */
  propose_install(params: { origin: string; skills: string[]; source: string | null; replace: boolean }): IProposalView;
  /** Say what an eval or a tuning would cost. This calls no model. */
  propose_trials(params: { path: string; action: "eval" | "resume" | "tune"; model?: string; baseline?: "none" | "previous" | "memory" }): IProposalView;
  /** Give a file's version and, unless `format` is None, its content. */
  read(params: { path: string; format: "text" | "base64" | null }): IFileContent;
  reject(params: { id: string; message: string }): void;
  /** A request's card as it stands now. None if this kernel keeps its `widget` up to date. */
  request_output(params: { id: string; widget: string | null }): IRequestOutput | null;
  /** Undo a change, if that still makes the diff that was `shown`. */
  restore_change(params: { id: string; shown: string }): void;
  /** Run a script in the sandbox. `inputs` are files or folders, by their paths on the server. */
  run_script(params: { path: string; script: string; arguments: string; inputs: string[]; stdin: string }): ICard;
  /** The paths of the skills that `match` finds, best first. The last word may be unfinished. */
  search(params: { text: string }): string[];
  /** Give what a verb that only looks says of a skill. */
  skill_card(params: { path: string; verb: "show" | "check" | "deps" | "history" }): ICard;
  /** Describe a skill for the head of its page. There is no summary of one that is gone. */
  skill_summary(params: { path: string }): ISkillSummary | null;
  /** Run a skill's tests. `last_tests` then has the result. */
  test_skill(params: { path: string }): void;
  unload(params: { name: string }): void;
  /** Give the virtual path of one of the server's files, if it is in a source or is memory. */
  virtual_path(params: { served: string }): string | null;
  /** Save over the version `expected`, or where there is no file. A person's save is approval. */
  write(params: { path: string; text: string; expected: string | null }): IFileContent;
}

export interface IAgentFacts {
  name: string;
  description: string;
  reason: string;
  /** Its own, if it does not use the main agent's. */
  model: string | null;
  /** The virtual paths of those that it is told of. */
  skills: string[];
  /** The names of those whose instructions are in its prompt. */
  loaded: string[];
  /** Why it is not told of each of the others, by path. */
  unseen: Record<string, string>;
}

export interface ICallMessage {
  kind: "call";
  call: string;
  workspace: string;
  method: string;
  params: Record<string, unknown>;
  /** With this, the pages are told when the call begins, and how it goes on. */
  job: IJob | null;
}

/** How far a long call has come. */
export interface ICallProgress {
  /** The end of what it has printed. */
  output: string;
  done: number;
  total: number;
}

/** A verb's result, as HTML in which every value is escaped. */
export interface ICard {
  html: string;
  ok: boolean;
}

/** A change as plain data. */
export interface IChangeFacts {
  id: string;
  source: string;
  path: string;
  action: string;
  status: string;
  actor: string;
  actor_kind: string;
  /** The person who asked, or whose agent did. */
  user: string | null;
  /** The actor in words, as in "ada's agent main". */
  who: string;
  act: string | null;
  at: string;
  rule: string | null;
  settled_by: string | null;
  message: string | null;
  diff: string;
}

/** What one skill or one memory file adds to every request. */
export interface IContextCost {
  name: string;
  path: string;
  kind: "skill" | "loaded" | "memory";
  tokens: number;
}

export interface IContextPart {
  label: string;
  tokens: number;
  text: string | null;
}

/** What one agent is sent with every request, in estimated tokens. */
export interface IContextView {
  /** None until all the parts are known. */
  total: number | null;
  parts: IContextPart[];
  costs: IContextCost[];
  /** How much of each part is Deep Agents' own text on how to use it. */
  guidelines: IContextPart[];
  /** The instructions that the agent reads only on demand. */
  unsent: number;
  /** Whether the parts are those of a captured request, with their text. */
  measured: boolean;
  counted: IProviderCount | null;
  problem: string | null;
}

export interface IDecisionView {
  mode: "allow" | "deny" | "interrupt";
  explanation: string;
}

/** A problem in a draft. */
export interface IDraftProblem {
  line: number;
  code: string;
  severity: "error" | "warning" | "note";
  message: string;
  /** The whole draft with the problems of this code repaired, if that is safe. */
  fixed: string | null;
}

/** What `check` finds in the unsaved text of one file. */
export interface IDraftReport {
  skill: string;
  problems: IDraftProblem[];
  /** For a `SKILL.md` that loads. */
  size: IManifestSize | null;
}

export interface IFailureMessage {
  kind: "failure";
  call: string;
  error: string;
  message: string;
}

/** A file as JupyterLab's contents model needs it. */
export interface IFileContent {
  version: string;
  /** In ISO 8601. */
  modified: string;
  writable: boolean;
  format: "text" | "base64" | null;
  content: string | null;
}

/** The span of a text that names a file, in UTF-16 units as JavaScript counts. */
export interface IFileLink {
  start: number;
  end: number;
  place: IPlace;
  line: number | null;
}

/** How a fork stands to its original. */
export interface IForkNotice {
  state: "same" | "edited" | "behind" | "diverged";
  sentence: string;
}

export interface IHelloMessage {
  kind: "hello";
  server_root: string;
}

/** One iteration of `eval`, in words. */
export interface IIterationRow {
  number: number;
  when: string;
  model: string;
  pass_rate: string;
  trigger_score: string;
  /** Whether the skill is as it was then. None if that is not known. */
  is_current: boolean | null;
  is_finished: boolean;
  baseline: "none" | "previous" | "memory";
}

/** What a call that may take long is about. */
export interface IJob {
  /** Such as "Evaluating". */
  label: string;
  name: string;
  path: string;
}

/** How the last run of a skill's tests ended. */
export interface ILastTests {
  ok: boolean;
  summary: string;
  is_current: boolean;
}

/** How long the two parts of a `SKILL.md` are, and how long they may be. */
export interface IManifestSize {
  description_length: number;
  description_limit: number;
  body_tokens: number;
  body_limit: number;
}

/** A skill that an origin holds. */
export interface IOfferedSkill {
  /** Where it is in the origin. */
  path: string;
  name: string;
  /** For a skill that does not load, the cause. */
  description: string;
  loads: boolean;
}

/** A folder of skills that is no source. */
export interface IOtherFolder {
  folder: string;
  skills: number;
}

/** What a confirmed action did. */
export interface IOutcome {
  card: ICard;
  /** The id of a proposal that follows from it, such as to keep a tuned description. */
  next: string | null;
  /** The id of its change, if it made exactly one. */
  undo: string | null;
  /** The paths of the skills that an install or an update changed. */
  skills: string[];
  /** Those of them with which code came. */
  unreviewed: string[];
}

/** A paused run whose requests are all settled. */
export interface IPausedView {
  conversation: string;
  agent: string;
  prompt: string;
}

export interface IPlace {
  /** The virtual path if the gate reaches the file, or `/.jupyter-skills/...` for a run's. */
  path: string | null;
  /** The path on the Jupyter server, if it is an ordinary file under the server's root. */
  served: string | null;
}

export interface IProblemView {
  path: string;
  line: number | null;
  code: string;
  severity: "error" | "warning" | "note";
  message: string;
  place: IPlace;
}

/** Repeated while a job lasts, as a page that is reloaded meanwhile cannot ask for it. */
export interface IProgressMessage {
  kind: "progress";
  /** The comm's target. By this a page knows the message before it knows the comm's id. */
  target: string;
  call: string;
  workspace: string;
  job: IJob;
  progress: ICallProgress;
}

/** What an action would do. */
export interface IProposalView {
  /** None if there is nothing to do. */
  id: string | null;
  card: ICard;
  /** Says what work it would overwrite. */
  loss: string | null;
}

/** What a provider counted in the first request of an agent's last run. */
export interface IProviderCount {
  tokens: number;
  model: string;
  /** Whether the agent's context has changed since. */
  stale: boolean;
}

export interface IReplyMessage {
  kind: "reply";
  call: string;
  result: unknown;
}

/** By this a page finds a request's card, whose widget ends with its kernel. */
export interface IRequestMark {
  id: string;
  status: string;
}

export interface IRequestOutput {
  html: string;
  text: string;
  status: string;
}

export interface IRestorePreview {
  diff: string;
  /** A sentence on the later work that would be lost. */
  loss: string | null;
}

/** One entry under `permissions` in `skills.yaml`. */
export interface IRule {
  operations: ("read" | "write")[];
  paths: string[];
  mode: "allow" | "deny" | "interrupt";
  number: number;
  line: number | null;
}

/** By this a page finds a run's output again after a reload. */
export interface IRunMark {
  conversation: string;
  status: string;
  /** The id of the cell that began the run, or resumed it. */
  cell: string | null;
  began: number;
  resumed: boolean;
}

export interface ISandboxView {
  summary: string;
  problem: string | null;
}

export interface ISkillRow {
  name: string;
  description: string;
  source: string;
  path: string;
  location: string;
  entrypoint: string | null;
  loaded: boolean;
  /** Whether a rule keeps agents from reading it. */
  hidden: boolean;
  /** False if only a person may choose it. */
  model_invocable: boolean;
  write: "allow" | "deny" | "interrupt";
  shadows: string[];
  shadowed_by: string | null;
  served: string | null;
  manifest: string;
  broken: boolean;
  /** Those that `check` finds; until it has looked, those of the `SKILL.md`. */
  problems: IProblemView[];
  tests: ITestsTag | null;
  /** Whether it has files that nobody has reviewed. */
  unreviewed: boolean;
  /** How it stands to the original that it shadows. */
  fork: "same" | "edited" | "behind" | "diverged" | null;
}

/** One skill as it is now. One that does not load has only the first fields. */
export interface ISkillSummary {
  name: string;
  location: string;
  version: string;
  manifest: IPlace;
  /** The errors and warnings. */
  problems: number;
  has_errors: boolean;
  is_broken: boolean;
  is_fixable: boolean;
  shadowed_by: string | null;
  unreviewed: string[];
  fork: IForkNotice | null;
  scripts: string[];
  /** The service on which scripts run, if they do not run here. */
  remote_sandbox: string | null;
  has_tests: boolean;
  tests: ILastTests | null;
  can_update: boolean;
  fork_targets: string[];
  publish_targets: string[];
}

export interface ISourceRow {
  name: string;
  path: string;
  kind: string;
  scope: string | null;
  location: string;
  read: "allow" | "deny" | "interrupt";
  write: "allow" | "deny" | "interrupt";
  problems: IProblemView[];
}

/** All that the sidebar draws. Each field is one part. */
export interface IState {
  workspace: IWorkspaceFacts;
  /** Differs whenever a file of a source or of memory may have changed. */
  revision: number;
  /** False while `skills.yaml` is wrong, which leaves the other parts empty. */
  usable: boolean;
  sources: ISourceRow[];
  skills: ISkillRow[];
  /** How many skills `check` has not looked at. */
  unchecked: number;
  /** By agent. */
  context: Record<string, IContextView>;
  rules: IRule[];
  sandbox: ISandboxView | null;
  requests: IChangeFacts[];
  resumable: IPausedView[];
  history: IChangeFacts[];
  agents: IAgentFacts[];
}

export interface ITestsTag {
  ok: boolean;
  summary: string;
  /** Whether the skill has changed since. */
  stale: boolean;
}

export interface IUpdateMessage {
  kind: "update";
  parts: Record<string, unknown>;
  /** Rows of the part `skills`, each of which replaces the one with its path. */
  rows: unknown[];
}

export interface IWholeMessage {
  kind: "whole";
  protocol: number;
  parts: Record<string, unknown>;
}

export interface IWorkspaceFacts {
  id: string;
  root: string;
  /** Its name, with as much of its path as tells it from every other workspace. */
  label: string;
  /** The server's path of its root. */
  served: string | null;
  user: string;
  /** The server's path of `skills.yaml`. */
  config: string | null;
  problems: IProblemView[];
}
