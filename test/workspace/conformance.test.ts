import { localWorkspace, memoryWorkspace, workspaceConformance } from 'turnkeep/workspace';
import { describe, expect, test } from 'vitest';
import { folder } from '../support/kit.ts';

describe('local', () => workspaceConformance(() => localWorkspace(folder()), test));
describe('in memory', () => workspaceConformance(() => memoryWorkspace(), test));

test('a workspace that removes nothing does not conform', async () => {
  await expect(workspaceConformance(() => ({ ...memoryWorkspace(), remove: async () => {} }))).rejects.toThrow();
});
