import type { LanguageModel } from 'ai';
import { clipMiddle, type Awaitable, type Role, type Scope } from 'turnkeep';
import type { Workspace } from 'turnkeep/workspace';
import { z } from 'zod';

export interface Verdict {
  met: boolean;
  /** For the model: what is still missing. */
  feedback?: string;
}

/** Decides whether a goal is met. Whatever else it does, such as throwing or hanging, makes the goal `unverified`. */
export type Verifier<Context = unknown> =
  | ((
      check: Pick<Scope<Context>, 'session' | 'signal'> & { objective: string; text: string },
    ) => Awaitable<boolean | Verdict>)
  /** Met when the command exits with 0. The model may have changed what it runs, so give it a sandboxed workspace. */
  | { command: string; root: string | Workspace; env?: Record<string, string> }
  /** A read-only sub-agent checks the work. Default: the session's model. */
  | { model?: LanguageModel };

export const VERIFIER_ROLE = 'goal-verifier';

export const verifierRole = (model: LanguageModel | undefined): Role => ({
  description: '',
  model,
  permissions: { mode: 'plan' },
  instructions:
    "You check whether another agent has met a goal. Its report is a claim, and no evidence: look for yourself where your tools allow. The goal is met only if every part of it is. If it isn't, say exactly what is missing.",
});

const verdictSchema = z.object({ met: z.boolean(), feedback: z.string().optional() });
const MAX_OUTPUT_BYTES = 8000;

export interface Check {
  /** The same if this check is made again after a crash. */
  id: string;
  objective: string;
  text: string;
  signal: AbortSignal;
}

/** Rejects if the verifier breaks. */
export async function verify(verifier: Verifier, check: Check, scope: Scope): Promise<Verdict> {
  if (typeof verifier !== 'function')
    return 'command' in verifier ? byCommand(verifier, check.signal) : byModel(check, scope);
  const { objective, text, signal } = check;
  const said = await verifier({ objective, text, signal, session: scope.session });
  const verdict = verdictSchema.safeParse(typeof said === 'boolean' ? { met: said } : said);
  if (!verdict.success) throw new Error('it must return true, false or { met, feedback }');
  return verdict.data;
}

async function byCommand(
  { command, root, env = {} }: Extract<Verifier, { command: string }>,
  signal: AbortSignal,
): Promise<Verdict> {
  const workspace = typeof root === 'string' ? (await import('turnkeep/workspace')).localWorkspace(root) : root;
  if (!workspace.spawn) throw new Error("its workspace can't run commands");
  let tail = Buffer.alloc(0);
  const running = await workspace.spawn(command, {
    env,
    onOutput: (chunk) => void (tail = Buffer.concat([tail, chunk]).subarray(-MAX_OUTPUT_BYTES)),
  });
  const stop = () => void running.kill();
  if (signal.aborted) stop();
  signal.addEventListener('abort', stop);
  const { code } = await running.exited;
  signal.removeEventListener('abort', stop);
  await running.kill();
  const output = tail.toString().trim();
  // These are the shell's own codes for a command that it couldn't run.
  if (code === null || code === 126 || code === 127)
    throw new Error(`\`${command}\` ${code ? 'could not be run' : 'was killed'}. ${output}`);
  return { met: code === 0, feedback: `\`${command}\` exited with ${code}.${code ? `\n${output}` : ''}` };
}

async function byModel({ id, objective, text, signal }: Check, { child, actor }: Scope): Promise<Verdict> {
  const judge = await child(`verifier-${id}`, { role: VERIFIER_ROLE });
  const prompt = `<goal>\n${objective}\n</goal>\n<report>\n${clipMiddle(text, 4000)}\n</report>\nIs the goal met?`;
  const receipt = await judge.submit(prompt, { id: 'check', actor, output: verdictSchema, limits: { steps: 30 } });
  signal.addEventListener(
    'abort',
    () => (signal.reason as Error).name === 'TimeoutError' && void judge.cancel().catch(() => {}),
  );
  for (;;) {
    const { status, pending, output } = await receipt.result();
    if (output) return output;
    if (status !== 'waiting') throw new Error(`its turn ended as "${status}", with no verdict`);
    for (const request of pending)
      await judge.respond(request.id, { approve: false, reason: 'Nobody attends a verifier. Judge without this.' });
  }
}
