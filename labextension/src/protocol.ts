/** The messages on the comm. `jupyter_skills/notebook/sidebar/protocol.py` is the other half. */

export const COMM_TARGET = 'jupyter-skills';
export const PROTOCOL = 1;
export const MAX_EDIT_BYTES = 2 ** 20;

export type Mode = 'allow' | 'deny' | 'interrupt';

/** The ways to a file or a folder. */
export interface IPlace {
  /** The virtual path, if the gate reaches it. */
  path: string | null;
  /** The path on the Jupyter server, if it is an ordinary file under the server's root. */
  served: string | null;
}

export interface IProblem {
  path: string;
  line: number | null;
  code: string;
  severity: 'error' | 'warning' | 'note';
  message: string;
  place: IPlace;
}

export interface IWorkspace {
  id: string;
  root: string;
  user: string;
  /** The server's path of `skills.yaml`. */
  config: string | null;
  /** Those that belong to no skill and no source. */
  problems: IProblem[];
}

export interface ISource {
  name: string;
  path: string;
  location: string;
  read: Mode;
  write: Mode;
  problems: IProblem[];
}

export interface ISkill {
  name: string;
  description: string;
  source: string;
  path: string;
  served: string | null;
  manifest: string;
  entrypoint: string | null;
  broken: boolean;
  loaded: boolean;
  /** Whether a rule keeps agents from reading it. */
  hidden: boolean;
  write: Mode;
  shadows: string[];
  shadowed_by: string | null;
  problems: IProblem[];
}

export interface IDetails {
  exports: { signature: string; summary: string }[];
  import_line: string | null;
  /** For each script, the line that runs it. */
  scripts: Record<string, string>;
  files: string[];
  /** All that `check` finds, which is more than discovery does. */
  problems: IProblem[];
  /** The files, an agent's or an install's, that no person has seen. */
  untrusted: string[];
  has_tests: boolean;
  /** Those of the last run of its tests. */
  failures: IProblem[];
}

export interface ITests {
  ok: boolean;
  summary: string;
}

export interface IContextPart {
  label: string;
  when: 'always' | 'loaded' | 'on demand';
  tokens: number;
  text: string | null;
}

export interface IContext {
  /** The agent whose request was captured, or null for an estimate. */
  measured: string | null;
  parts: IContextPart[];
  notes: string[];
}

export interface IRule {
  operations: string[];
  paths: string[];
  mode: Mode;
}

export interface IDecision {
  mode: Mode;
  explanation: string;
}

export interface IChange {
  id: string;
  path: string;
  action: string;
  status: string;
  /** The person, or the agent and whose it is. */
  who: string;
  settled_by: string | null;
  at: string;
  rule: string | null;
  message: string | null;
  diff: string;
}

export interface IAgent {
  name: string;
  reason: string;
  /** The paths of the skills that it sees. */
  skills: string[];
  /** Why it does not see each of the others, by path. */
  unseen: Record<string, string>;
}

export interface IState {
  workspace: IWorkspace;
  /** False while `skills.yaml` is wrong. The parts below are then not to be read. */
  usable: boolean;
  sources: ISource[];
  skills: ISkill[];
  /** By path, for the skills that were last opened. */
  details: Record<string, IDetails | undefined>;
  /** By the skill's name. */
  tests: Record<string, ITests | undefined>;
  context: IContext;
  rules: IRule[];
  sandbox: { summary: string; problem: string | null };
  requests: IChange[];
  history: IChange[];
  /** The main agent, and then its subagents. */
  agents: IAgent[];
}

export interface IFileContent {
  version: string;
  writable: boolean;
  format: 'text' | 'base64' | null;
  content: string | null;
}

/** What the sidebar can ask of the kernel. */
export interface ICalls {
  inspect(params: { path: string }): void;
  load(params: { name: string }): void;
  unload(params: { name: string }): void;
  create(params: { name: string; template: string; source: string }): string;
  test(params: { name: string }): void;
  measure(params: { agent: string }): void;
  can(params: { path: string }): IDecision[];
  approve(params: { id: string }): void;
  reject(params: { id: string; message: string }): void;
  read(params: { path: string; format: IFileContent['format'] }): IFileContent;
  write(params: {
    path: string;
    text: string;
    expected: string | null;
  }): IFileContent;
}

export type ToKernel =
  | { kind: 'hello'; server_root: string }
  | {
      kind: 'call';
      call: string;
      workspace: string;
      method: keyof ICalls;
      params: object;
    };

export type FromKernel =
  | { kind: 'whole'; protocol: number; parts: IState }
  | { kind: 'update'; parts: Partial<IState> }
  | { kind: 'reply'; call: string; result: unknown }
  | { kind: 'failure'; call: string; error: string; message: string };
