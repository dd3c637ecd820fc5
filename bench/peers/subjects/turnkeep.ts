import { sqliteStore } from 'turnkeep/sqlite';
import type { Runner, Setup } from '../subject.ts';
import * as memory from './turnkeep-memory.ts';

export const open = (setup: Setup): Promise<Runner> => memory.open(setup, sqliteStore(`${setup.dir}/agent.db`));
