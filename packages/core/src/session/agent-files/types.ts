import type { Finding, SessionInfo } from '../../protocol/index.ts';

/** Where files for agents are looked for. */
export interface Places {
  home: string;
  /** Tarn's own configuration folder. */
  own: string;
  /** The folder of the user's own files for Claude Code. */
  claude: string;
  /** The repository's top. A project's file may not lead out of it. */
  top: string;
  /** From the top down to the workspace. */
  folders: string[];
}

/** A skill or a command: a prompt in a file, which the user sends as /NAME. */
export type Skill = SessionInfo['skills'][number] & {
  kind: 'skill' | 'command';
  /** Whether the model is told of it, and so can take it up by itself. */
  isForModel: boolean;
  isForUser: boolean;
  /** It is in the home folder, and no part of the project. */
  isPersonal: boolean;
};

export interface Subagent {
  name: string;
  description: string;
  path: string;
  prompt: string;
  /** As the file names them. Undefined stands for all of the parent's. */
  tools?: string[];
  withheldTools: string[];
  model?: string;
  readOnly: boolean;
}

/** What the user is told of the files that were read. */
export interface Report {
  findings: Finding[];
  warnings: string[];
}

export interface AgentFiles extends Report {
  skills: Skill[];
  subagents: Subagent[];
}
