import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

const MAX_CHANGES = 20;

/** The branch and the uncommitted changes of a folder. Nothing if it is no repository, or git is missing or slow. */
export async function gitState(cwd: string, signal: AbortSignal): Promise<string | undefined> {
  const env = {
    PATH: process.env.PATH,
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_NO_LAZY_FETCH: '1',
  };
  const git = async (args: string[], settings: string[] = []) => {
    const overrides = settings.flatMap((key, index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, ''],
    ]);
    const all = {
      ...env,
      ...Object.fromEntries(overrides),
      GIT_CONFIG_COUNT: String(settings.length),
    } as NodeJS.ProcessEnv;
    return (await promisify(execFile)('git', args, { cwd, env: all, signal, timeout: 2000, maxBuffer: 2 ** 24 }))
      .stdout;
  };
  try {
    // A repository's own settings can name programs for `git status` to run. They are switched off.
    const programs = (await git(['config', '--list', '--name-only', '-z']))
      .split('\0')
      .filter((key) => /^filter\.|^core\.fsmonitor$/is.test(key));
    const status = await git(['status', '--porcelain', '--branch', '--ignore-submodules', '.'], programs);
    const [branch, ...changes] = status.trimEnd().split('\n');
    const more = changes.length > MAX_CHANGES ? [`and ${changes.length - MAX_CHANGES} more`] : [];
    return [
      `Git branch: ${branch!.slice(3)}. Uncommitted changes:${changes.length ? '' : ' none.'}`,
      ...changes.slice(0, MAX_CHANGES),
      ...more,
    ].join('\n');
  } catch {
    return undefined;
  }
}
