/** What is at a path. */
export interface FileInfo {
  /** `other`: a device, a pipe or a socket. */
  type: 'file' | 'directory' | 'other';
  size: number;
  /** Changes whenever the content does. It may change more often. */
  version: string;
}

export interface DirectoryEntry {
  name: string;
  type: FileInfo['type'] | 'link';
}

export interface SearchQuery {
  /** A regular expression. A leading `(?i)` ignores case. */
  pattern: string;
  /** A file, or a folder to search through. */
  path: string;
  /** A glob such as `*.{ts,js}`. Files with other names aren't wanted, so a workspace may skip them. */
  names?: string;
  signal: AbortSignal;
}

export interface SearchHit {
  path: string;
  /** From 1. */
  line: number;
  /** The line, cut short if it is long. */
  text: string;
}

export interface ProcessOptions {
  /** The whole environment, on top of whatever the workspace's machine needs to run programs. */
  env: Record<string, string>;
  /** Gets standard output and standard error as they come. A chunk's memory may be reused after the call. */
  onOutput(chunk: Uint8Array): void;
  /** What the rules keep from this command. It walks the tree, so only a workspace that can enforce it should ask. */
  protectedPaths?(): Promise<ProtectedPaths>;
}

/** A running shell command. */
export interface WorkspaceProcess {
  /** Resolves when the shell has exited and its output has been drained, even if a child still holds the pipes. */
  exited: Promise<{ code: number | null; signal: string | null }>;
  /** Resolves when all that the command started has ended too. Default: `exited`. */
  ended?: Promise<void>;
  /** Ends the command and all that it started: politely, then by force. */
  kill(): Promise<void>;
}

/**
 * A tree of files, and perhaps a way to run commands in it: on this machine, in a container, or in memory.
 * Paths are absolute, with `/`. The tools keep them inside `root`, so a workspace needn't.
 */
export interface Workspace {
  /** Tells this tree from any other, also from one at the same path on another machine. Stable across restarts. */
  readonly id: string;
  /** A real path. */
  readonly root: string;
  /** Follows every link as the system would, also in a path whose end doesn't exist yet. */
  realPath(path: string): Promise<string>;
  /** Follows links. Nothing if there is no such path. */
  stat(path: string): Promise<FileInfo | undefined>;
  read(path: string): AsyncIterable<Uint8Array>;
  /** Creates missing folders, and keeps a file's mode and links. If it fails, the old content stays. */
  write(path: string, content: Uint8Array): Promise<void>;
  /** Removes a file, if it is there. */
  remove(path: string): Promise<void>;
  /** All that is directly in a folder, in any order. */
  entries(path: string): Promise<DirectoryEntry[]>;
  /** The files under a folder, in any order. It follows no links, and leaves out `.git` and what `.gitignore` names. */
  files(path: string, signal: AbortSignal): AsyncIterable<string>;
  /** The matching lines of the text files that `files` would give. */
  search(query: SearchQuery): AsyncIterable<SearchHit>;
  /** Starts a bash command in `root`, with no input and no terminal. Without it, there is no shell tool. */
  spawn?(command: string, options: ProcessOptions): Promise<WorkspaceProcess>;
}

/** Confines a local workspace's commands. `turnkeep/sandbox` has one. */
export interface Sandbox {
  /** The program that runs `command` confined, or an error if it can't be. `done` is called once it has ended. */
  wrap(command: string, confinement: Confinement): Promise<{ file: string; args: string[]; done?(): Promise<void> }>;
}

/** Absolute paths. A folder stands for all that is under it. */
export interface ProtectedPaths {
  /** These can be neither read nor written. */
  hidden: string[];
  readOnly: string[];
}

export interface Confinement extends ProtectedPaths {
  /** The one tree that may be written. */
  root: string;
}
