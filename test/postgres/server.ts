import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, globSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';

/** A real PostgreSQL server on loopback, with its data in a temporary folder. */
export interface PostgresServer {
  url: string;
  port: number;
  /** Runs SQL on a connection of its own. */
  query<Row = Record<string, unknown>>(text: string, values?: unknown[]): Promise<Row[]>;
  /** `immediate` is a crash: the next start recovers from the write-ahead log. */
  stop(mode?: 'fast' | 'immediate'): Promise<void>;
  /** Does nothing if it is running. */
  start(): Promise<void>;
  /** Stops it and deletes its data. That also happens when the process exits. */
  remove(): void;
}

/** Starts a server. `settings` are those of `postgresql.conf`. */
export async function startPostgres(settings: Record<string, string> = {}): Promise<PostgresServer> {
  const [programs, port, user] = [findPrograms(), await freePort(), serverUser()];
  const home = mkdtempSync(join(tmpdir(), 'turnkeep-postgres-'));
  if (user) chownSync(home, user.uid, user.gid);
  const options = { ...user, cwd: home, env: { PGDATA: join(home, 'data'), LC_ALL: 'C' } };
  const run = (program: string, ...args: string[]) => promisify(execFile)(join(programs, program), args, options);
  const flags = Object.entries({ port, listen_addresses: '127.0.0.1', unix_socket_directories: home, ...settings })
    .map(([name, value]) => `-c ${name}=${value}`)
    .join(' ');
  const isRunning = () => existsSync(join(home, 'data/postmaster.pid'));

  const server: PostgresServer = {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    port,
    async query<Row>(text: string, values?: unknown[]) {
      const client = new pg.Client(server.url).on('error', () => {});
      await client.connect();
      return (await client.query(text, values).finally(() => client.end())).rows as Row[];
    },
    stop: async (mode = 'fast') => void (await run('pg_ctl', '-w', '-m', mode, 'stop')),
    start: async () => void (isRunning() || (await run('pg_ctl', '-w', '-l', 'log', '-o', flags, 'start'))),
    remove() {
      process.off('exit', server.remove);
      if (isRunning()) execFileSync(join(programs, 'pg_ctl'), ['-w', '-m', 'immediate', 'stop'], options);
      rmSync(home, { recursive: true, force: true });
    },
  };
  process.on('exit', server.remove);
  await run('initdb', '--auth=trust', '--username=postgres', '--encoding=UTF8', '--no-sync');
  await server.start();
  return server;
}

function findPrograms(): string {
  const folders = [...(process.env.PATH ?? '').split(delimiter), ...globSync('/usr/lib/postgresql/*/bin')];
  const found = folders.find((folder) => ['initdb', 'pg_ctl'].every((name) => existsSync(join(folder, name))));
  if (!found) throw new Error('This needs initdb and pg_ctl. On Debian, run: apt-get install postgresql');
  return found;
}

/** Postgres refuses to run as root. */
function serverUser(): { uid: number; gid: number } | undefined {
  const id = (flag: string) => Number(execFileSync('id', [flag, 'postgres']));
  return process.getuid?.() === 0 ? { uid: id('-u'), gid: id('-g') } : undefined;
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}
