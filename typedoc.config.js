import { entryPoints } from './scripts/entry-points.js';

export default {
  entryPoints: Object.values(entryPoints),
  out: 'site',
  readme: 'none',
  disableSources: true,
  // `npm run typecheck` reports type errors.
  skipErrorChecking: true,
  treatWarningsAsErrors: true,
};
