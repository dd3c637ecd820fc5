import { checkOptions, shapes } from 'turnkeep';

/** A `Pool` of the `pg` package. */
export interface PostgresPool {
  connect(): Promise<unknown>;
  options: object;
}

/** Options of `postgresStore`. */
export interface PostgresOptions {
  /** Holds Turnkeep's tables. Workers keep their queue in `<schema>_jobs`. Default: `turnkeep`. */
  schema?: string;
  /** False behind a pooler in transaction mode: the store then polls, and prepares no statements. */
  listen?: boolean;
  /** How long work pauses for a database that has gone away, before it fails. Default: five minutes. */
  outageMs?: number;
}

const sourceShape = {
  accepts(source: unknown) {
    if (typeof source === 'string') return /^postgres(ql)?:\/\//.test(source);
    const pool = source as Partial<PostgresPool> | undefined;
    return typeof pool?.connect === 'function' && typeof pool.options === 'object';
  },
  title: 'a postgres:// URL, or a pg Pool',
};
const optionsShape = shapes.object({
  schema: {
    accepts: (name) => typeof name === 'string' && /^[a-z_][a-z\d_]{0,39}$/.test(name),
    title: 'up to 40 lower-case letters, digits or "_"',
  },
  listen: shapes.boolean,
  outageMs: shapes.amount,
});

export function checkStoreArguments(source: unknown, options: unknown): void {
  // A URL or an object of settings holds a password, so a wrong one is not shown.
  const shown = !source || sourceShape.accepts(source) ? source : `another ${typeof source}`;
  checkOptions(shown, sourceShape, 'The first argument of postgresStore');
  checkOptions(options, optionsShape, 'postgresStore');
}
