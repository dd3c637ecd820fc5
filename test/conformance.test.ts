import { join } from 'node:path';
import { memoryStore } from 'turnkeep';
import { sqliteStore } from 'turnkeep/sqlite';
import { storeConformance } from 'turnkeep/testing';
import { describe, test } from 'vitest';
import { folder } from './support/kit.js';

describe('memoryStore', () => storeConformance(memoryStore, test));
describe('sqliteStore', () => storeConformance(() => sqliteStore(join(folder(), 'agent.db')), test));
