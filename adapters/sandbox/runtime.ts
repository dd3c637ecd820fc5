import { HarnessError, messageOf } from 'turnkeep';

const unavailable = (advice: string, cause?: unknown) =>
  new HarnessError('invalid_options', `The command did not run, because the sandbox is unavailable. ${advice}`, {
    cause,
  });

/** The manager of sandbox-runtime, once all that it needs is known to be there. */
export async function loadRuntime() {
  if (process.platform !== 'linux' && process.platform !== 'darwin') throw unavailable('It needs Linux or macOS.');
  const { SandboxManager } = await import('@anthropic-ai/sandbox-runtime').catch((error: unknown) => {
    throw unavailable(`Install it with: npm install @anthropic-ai/sandbox-runtime (${messageOf(error)})`, error);
  });
  const { errors } = await SandboxManager.checkDependenciesAsync();
  if (!errors.length) return SandboxManager;
  throw unavailable(`${errors.join('; ')}. On Debian or Ubuntu: apt-get install bubblewrap socat ripgrep`);
}
