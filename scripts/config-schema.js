// Writes turnkeep.schema.json from the built package. Run `npm run build` first.
import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { configSchema } from 'turnkeep/config';

const filepath = resolve(import.meta.dirname, '../turnkeep.schema.json');
const text = JSON.stringify(await configSchema());
writeFileSync(filepath, await format(text, { ...(await resolveConfig(filepath)), filepath }));
