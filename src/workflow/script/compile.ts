import { createRequire } from 'node:module';
import type TS from '@typescript/typescript6';
import { HarnessError, importPeer } from '../../core.js';
import type { Diagnostic, ScriptCheck } from '../types.js';
import { flowOf, toMermaid, type Site } from './flow.js';
import { SCRIPT_API } from './prelude.js';
import { schemaOf, UnsupportedType } from './type-schema.js';

export interface CompiledScript extends ScriptCheck {
  /** An async function, as JavaScript. */
  code: string;
}

const MAX_SCRIPT_LENGTH = 100_000;
const MAX_DIAGNOSTICS = 20;
const MAX_REMEMBERED = 20;
const [SCRIPT, API] = ['/script.ts', '/api.d.ts'];
// On the script's first line, so that line numbers stay its own.
const OPENING = '(async function () {';

const remembered = new Map<string, CompiledScript>();
const libraries = new Map<string, TS.SourceFile | undefined>();

// Out of a bundler's sight: it is optional, large, and reads its own library files from disk.
const loadTypeScript = async () => createRequire(import.meta.url)('@typescript/typescript6') as typeof TS;

/** Type-checks a script, turns each `ask<T>` into a JSON Schema, and works out its flow. */
export async function compileScript(script: string): Promise<CompiledScript> {
  if (typeof script !== 'string' || script.length > MAX_SCRIPT_LENGTH) {
    throw new HarnessError('invalid_input', `A script must be text of at most ${MAX_SCRIPT_LENGTH} characters.`);
  }
  if (!remembered.has(script)) {
    const ts = await importPeer('@typescript/typescript6', loadTypeScript);
    if (remembered.size >= MAX_REMEMBERED) remembered.delete(remembered.keys().next().value!);
    try {
      remembered.set(script, compile(ts, script.replace(/^\ufeff/, '')));
    } catch (error) {
      throw error instanceof RangeError
        ? new HarnessError('invalid_input', 'The script is nested too deeply to be checked.')
        : error;
    }
  }
  return remembered.get(script)!;
}

export function requireClean(compiled: CompiledScript): CompiledScript {
  if (!compiled.diagnostics.length) return compiled;
  const lines = compiled.diagnostics.map(({ line, message }) => `line ${line}: ${message}`);
  throw new HarnessError('invalid_input', `The script has errors:\n${lines.join('\n')}`);
}

function compile(ts: typeof TS, script: string): CompiledScript {
  const text = `${OPENING}${script}\n})`;
  const options: TS.CompilerOptions = {
    strict: true,
    target: ts.ScriptTarget.ES2022,
    lib: ['lib.es2023.d.ts'],
    types: [],
    moduleDetection: ts.ModuleDetectionKind.Legacy,
  };
  const source = ts.createSourceFile(SCRIPT, text, options.target!, true);
  const program = ts.createProgram([API, SCRIPT], options, hostFor(ts, options, source));
  const checker = program.getTypeChecker();
  const lastLine = source.getLineStarts().length - 1;
  const lineAt = (position: number) => Math.min(lastLine, source.getLineAndCharacterOfPosition(position).line + 1);
  const syntax = program.getSyntacticDiagnostics(source);
  const diagnostics: Diagnostic[] = (syntax.length ? syntax : program.getSemanticDiagnostics(source)).map(
    ({ start = 0, messageText, code }) => ({
      line: lineAt(start),
      message: [1232, 1473, 2307, 2584, 2591].includes(code)
        ? 'A script has no imports, console or other host API. It can use only agent, tool and args.'
        : ts.flattenDiagnosticMessageText(messageText, ' '),
    }),
  );

  const sites = new Map<TS.Node, Site>();
  const insertions: [position: number, text: string][] = [];
  (function visit(node: TS.Node): void {
    ts.forEachChild(node, visit);
    const declaration = ts.isCallExpression(node) && checker.getResolvedSignature(node)?.declaration;
    if (!declaration || declaration.getSourceFile().fileName !== API) return;
    const name = (declaration as TS.MethodSignature).name.getText();
    const line = lineAt(node.getStart());
    if (name === 'ask' || name === 'tool') sites.set(node, { kind: name, line });
    const type = name === 'ask' && node.typeArguments?.[0] && checker.getTypeFromTypeNode(node.typeArguments[0]);
    if (!type || type.flags & ts.TypeFlags.String || node.arguments.length !== 1) return;
    try {
      insertions.push([node.arguments[0]!.end, `, ${JSON.stringify(schemaOf(ts, checker, type))}`]);
    } catch (error) {
      if (!(error instanceof UnsupportedType)) throw error;
      diagnostics.push({ line, message: error.message });
    }
  })(source);
  if (
    !syntax.length &&
    (source.statements.length !== 1 ||
      !ts.isFunctionExpression(
        ((source.statements[0] as TS.ExpressionStatement).expression as TS.ParenthesizedExpression).expression ??
          source,
      ))
  ) {
    diagnostics.push({ line: 1, message: "The script's brackets don't match." });
  }

  const graph = flowOf(ts, checker, source, sites);
  const withSchemas = insertions
    .sort((a, b) => b[0] - a[0])
    .reduce((code, [at, schema]) => code.slice(0, at) + schema + code.slice(at), text);
  const code = diagnostics.length
    ? ''
    : ts.transpileModule(withSchemas, { compilerOptions: { target: options.target, removeComments: true } }).outputText;
  return {
    diagnostics: diagnostics.sort((a, b) => a.line - b.line).slice(0, MAX_DIAGNOSTICS),
    graph,
    mermaid: toMermaid(graph),
    code,
  };
}

/** A script can reach only its API and the language's own libraries, which are parsed once. */
function hostFor(ts: typeof TS, options: TS.CompilerOptions, source: TS.SourceFile): TS.CompilerHost {
  const folder = ts.getDefaultLibFilePath(options).replace(/[^/\\]*$/, '');
  const read = (name: string) =>
    name === API ? SCRIPT_API : name.startsWith(`${folder}lib.`) ? ts.sys.readFile(name) : undefined;
  return {
    getSourceFile(name) {
      if (name === SCRIPT) return source;
      const text = libraries.has(name) ? undefined : read(name);
      if (text !== undefined) libraries.set(name, ts.createSourceFile(name, text, options.target!, true));
      return libraries.get(name);
    },
    getDefaultLibFileName: () => ts.getDefaultLibFilePath(options),
    getDefaultLibLocation: () => folder,
    getCurrentDirectory: () => '/',
    getCanonicalFileName: (name) => name,
    useCaseSensitiveFileNames: () => true,
    getNewLine: () => '\n',
    fileExists: () => false,
    readFile: () => undefined,
    writeFile() {},
  };
}
