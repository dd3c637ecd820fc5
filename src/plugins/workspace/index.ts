/**
 * File, search, shell and web tools on a folder, a container or memory.
 * @packageDocumentation
 */

export { workspaceConformance } from './conformance.js';
export { memoryWorkspace } from './in-memory.js';
export { localWorkspace, type LocalWorkspaceOptions } from './local.js';
export { workspace, workspaceShape, type WorkspaceOptions } from './plugin.js';
export type { FetchOptions } from './web/fetch-url.js';
export type {
  Confinement,
  DirectoryEntry,
  FileInfo,
  ProcessOptions,
  ProtectedPaths,
  Sandbox,
  SearchHit,
  SearchQuery,
  Workspace,
  WorkspaceProcess,
} from './workspace.js';
