// The build runs this module and ships only its values, so that a turn needn't load Kysely. They must be JSON.

import type { Query, QueryName } from '../sql/queries.js';
import { migrations as all } from '../sql/schema.js';
import { builder, queries } from './dialect.js';

export const statements = Object.fromEntries(queries.names.map((name) => [name, queries.get(name)])) as Record<
  QueryName,
  Query
>;

/** The script that takes a file from each format version to the next. */
export const migrations = all.map((migration) =>
  migration(builder, 'sqlite')
    .map((step) => step.compile().sql)
    .join(';\n'),
);
