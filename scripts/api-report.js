// Compares the types in `dist` with the reports in docs/api. With --update, it rewrites the reports.
import { existsSync, mkdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { CompilerState, Extractor, ExtractorConfig } from '@microsoft/api-extractor';
import { entryPoints } from './entry-points.js';

const { update } = parseArgs({ options: { update: { type: 'boolean', default: false } } }).values;
const inProject = (path) => resolve(import.meta.dirname, '..', path);
const typesOf = (name) => inProject(`dist/${name}.d.ts`);
const names = Object.keys(entryPoints);

const unbuilt = names.map(typesOf).find((file) => !existsSync(file));
if (unbuilt) {
  console.error(`${unbuilt} is missing. Run \`npm run build\` first.`);
  process.exit(1);
}

const configFile = inProject('api-extractor.json');
const base = ExtractorConfig.loadFile(configFile);
const configs = names.map((name) =>
  ExtractorConfig.prepare({
    configObject: {
      ...base,
      mainEntryPointFilePath: typesOf(name),
      apiReport: { ...base.apiReport, reportFileName: name },
    },
    configObjectFullPath: configFile,
    packageJsonFullPath: inProject('package.json'),
  }),
);

mkdirSync(inProject('docs/api'), { recursive: true });
const compilerState = CompilerState.create(configs[0], { additionalEntryPoints: names.map(typesOf) });
const failed = names.filter(
  (_, index) =>
    !Extractor.invoke(configs[index], {
      compilerState,
      localBuild: update,
      printApiReportDiff: !update,
      messageCallback(message) {
        if (message.logLevel === 'info') message.handled = true;
      },
    }).succeeded,
);

if (failed.length) {
  console.error(`The API check failed for: ${failed.join(', ')}. To accept a change: npm run build && npm run api`);
  process.exitCode = 1;
}
