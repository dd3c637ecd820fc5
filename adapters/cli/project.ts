import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, relative, resolve, sep } from 'node:path';
import type { SessionStore } from 'turnkeep';
import type { ConfigInspection } from 'turnkeep/config';
import type { ConfigFile } from '../config/config-file.js';
import type { ConfigValues } from '../config/config-shape.js';
import { UsageError, type Arguments } from './arguments.js';

const CONFIG_NAMES = ['turnkeep', 'turnkeep.config'].flatMap((name) =>
  ['yaml', 'yml', 'json'].map((end) => `${name}.${end}`),
);

/** Decides on a config file that is new, or has changed since it was trusted. */
export type AskTrust = (inspection: ConfigInspection, changed: boolean) => Promise<boolean> | boolean;

/** The folder that the command runs in, with its config. */
export interface Project {
  root: string;
  /** `trust` is for `loadConfig`. */
  config?: { file: ConfigFile; trust: boolean | string };
  /** What the config says, if it is trusted. */
  values: ConfigValues;
  /** A SQLite file's path, or a URL. */
  store: string;
}

export const isPostgres = (location: string): boolean => /^postgres(ql)?:\/\//.test(location);

/** The folder's sessions and trust are kept outside it, so that neither a repository nor the agent can forge them. */
const homeOf = () => resolve(process.env.TURNKEEP_HOME || join(homedir(), '.turnkeep'));
const stateOf = (root: string) =>
  join(homeOf(), 'projects', `${basename(root).slice(0, 40)}-${hash('sha256', root).slice(0, 12)}`);

/** Creates the state folder, and makes sure that the agent would have to ask before it touched that. */
export function prepareHome(root: string): void {
  mkdirSync(stateOf(root), { recursive: true, mode: 0o700 });
  const home = realpathSync(homeOf());
  const path = relative(root, home).split(sep);
  const exposed = path[0] === '..' ? path.every((name) => name === '..') : !path.includes('.turnkeep');
  if (exposed)
    throw new UsageError(
      `The agent could reach ${home}, which holds sessions and trust. Run in another folder, or set TURNKEEP_HOME to one outside this one.`,
    );
}

/** Rules that ask before a command that names the state folder or the store, which an `allow` rule might cover. */
export function stateRules({ store }: Project): string[] {
  const ownFile = isPostgres(store) || store.startsWith(homeOf()) ? [] : [store];
  const underHome = homeOf().startsWith(homedir() + sep) ? [`HOME*${homeOf().slice(homedir().length)}`] : [];
  return [homeOf(), ...underHome, ...ownFile].map((name) => `run_shell(*${name}*)`);
}

export async function openProject(
  args: Arguments,
  ask: AskTrust = () => false,
  { readConfig = true } = {},
): Promise<Project> {
  const root = realpathSync(process.cwd());
  const path = args.config ?? CONFIG_NAMES.map((name) => join(root, name)).find(existsSync);
  const given = args.store !== undefined ? locate(args.store, root) : undefined;
  const ownStore = join(stateOf(root), 'sessions.db');
  if (path === undefined || !readConfig) return { root, values: {}, store: given ?? ownStore };

  const [{ readConfigFile }, { valuesOf }, { surveyOf }] = await Promise.all([
    import('../config/config-file.js'),
    import('../config/config-shape.js'),
    import('../config/trust.js'),
  ]);
  const file = await readConfigFile(path);
  const trust = args.config !== undefined || (await trustIn(await surveyOf(file), join(stateOf(root), 'trusted'), ask));
  const values = trust ? await valuesOf(file, process.env) : {};
  const store = given ?? (values.store === undefined ? ownStore : locate(values.store, file.dir));
  return { root, config: { file, trust }, values, store };
}

async function trustIn(inspection: ConfigInspection, record: string, ask: AskTrust): Promise<string | false> {
  const saved = existsSync(record) ? readFileSync(record, 'utf8') : undefined;
  if (saved === inspection.digest) return saved;
  const onlyRestricts = Object.keys(inspection.needsTrust).every((key) => key === '$schema');
  if (onlyRestricts || !(await ask(inspection, saved !== undefined))) return false;
  writeFileSync(record, inspection.digest, { mode: 0o600 });
  return inspection.digest;
}

function locate(location: string, dir: string): string {
  // A mistyped URL may hold a password, so it isn't repeated.
  if (isPostgres(location) && !URL.canParse(location.replace('@/', '@host/')))
    throw new UsageError("The store's URL is malformed. Check its port, and percent-encode any # / ? in its password.");
  if (isPostgres(location) || location === ':memory:') return location;
  if (/^\w[\w+]+:\/\//.test(location)) throw new UsageError("A store is a SQLite file's path, or a postgres:// URL.");
  return resolve(dir, location);
}

export async function storeAt(location: string, schema: string | undefined): Promise<SessionStore> {
  if (isPostgres(location)) return (await import('turnkeep/postgres')).postgresStore(location, { schema });
  if (schema !== undefined) throw new UsageError('--schema goes with a postgres:// store.');
  return (await import('turnkeep/sqlite')).sqliteStore(location);
}
