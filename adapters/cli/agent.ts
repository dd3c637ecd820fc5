import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createHarness, type Harness, type PermissionMode, type Plugin, type Session } from 'turnkeep';
import { subagents } from 'turnkeep/agents';
import { loadConfig } from 'turnkeep/config';
import { planning } from 'turnkeep/planning';
import { projectInstructions, skills } from 'turnkeep/skills';
import { workspace } from 'turnkeep/workspace';
import type { Arguments } from './arguments.js';
import { findSession } from './find-session.js';
import { chooseModel } from './model.js';
import { openProject, prepareHome, stateRules, storeAt, type AskTrust, type Project } from './project.js';

const INSTRUCTIONS = `You are a capable agent that works with the user in their project. Look before you change, make the smallest change that does the job, and check your work. Your words are shown in a terminal: be brief, and use simple Markdown.`;
const SKILL_FOLDERS = ['.agents/skills', '.claude/skills', '.turnkeep/skills'];

export interface Agent {
  harness: Harness;
  modelName: string;
  /** The workspace's folder. */
  root: string;
  /** The mode of a session that hasn't switched. */
  mode: PermissionMode;
}

/** The harness for this folder: the built-in agent, under the config, under the options. */
export async function openAgent(args: Arguments, ask: AskTrust, { attended = true } = {}): Promise<Agent> {
  prepareHome(process.cwd());
  const project = await openProject(args, ask);
  const { config, values } = project;
  const root = values.workspace ? resolve(config!.file.dir, values.workspace.root) : project.root;
  const { name: modelName, model } = await chooseModel(args.model, values);
  const hasShell = (values.workspace as { shell?: boolean } | undefined)?.shell !== false;
  const code = {
    model,
    store: await storeAt(project.store, args.schema),
    limits: JSON.parse(JSON.stringify(args.limits)) as object,
    permissions: {
      mode: args.mode,
      allow: [...(values.permissions?.allow ?? []), ...(args.allow ?? [])],
      ask: hasShell ? stateRules(project) : [],
      deny: args.deny,
    },
    plugins: defaultPlugins(values, root, attended),
  };
  const options = config ? await loadConfig(config.file.path, code, { trust: config.trust }) : code;
  const harness = createHarness({ instructions: INSTRUCTIONS, ...options });
  return { harness, modelName, root, mode: (options.permissions as typeof code.permissions).mode ?? 'ask' };
}

/** The features that a trusted config doesn't set itself. They only read the folder, and start nothing in it. */
function defaultPlugins(values: Project['values'], root: string, attended: boolean): Plugin[] {
  const dirs = SKILL_FOLDERS.map((dir) => join(root, dir)).filter(existsSync);
  const features = {
    workspace: () => workspace({ root }),
    projectInstructions: () => projectInstructions({ root }),
    skills: () => (dirs.length ? skills({ dirs }) : []),
    planning: () => planning({ askUser: attended }),
    subagents: () => subagents(),
  };
  return Object.entries(features).flatMap(([key, create]) => (key in values ? [] : create()));
}

export const newSession = ({ harness }: Agent): Session => harness.session(randomBytes(6).toString('hex'));

/**
 * The session whose id starts with `id`, or the latest. Only its parent drives a child. An id with a slash is a
 * workflow's or another host's, so it has to be asked for.
 */
export async function earlierSession({ harness }: Agent, id: string | undefined): Promise<Session> {
  const filter = { harness: harness.name, tenant: '', child: false };
  const record = await findSession(harness.store, filter, id, (latest) => !latest.id.includes('/'));
  return harness.session(record.id);
}

export async function chooseSession(agent: Agent, args: Arguments): Promise<Session> {
  if (!args.continue && args.resume === undefined) return newSession(agent);
  const session = await earlierSession(agent, args.resume);
  // A mode that the session once switched to would otherwise outrank the option.
  if (args.mode && (await session.view()).mode) await session.setMode(args.mode);
  return session;
}

/** Calls back on each signal that asks the process to end. Returns a function that stops listening. */
export function onSignals(listener: (signal: NodeJS.Signals) => void): () => void {
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
  for (const signal of signals) process.on(signal, listener);
  return () => signals.forEach((signal) => process.off(signal, listener));
}
