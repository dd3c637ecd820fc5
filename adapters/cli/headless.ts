import { basename } from 'node:path';
import type { Session, TurnResult } from 'turnkeep';
import { Activity } from './activity.js';
import { chooseSession, onSignals, openAgent, type Agent } from './agent.js';
import { EXIT, resumeAdvice, UsageError, type Arguments } from './arguments.js';
import { endingText, subjectOf } from './calls.js';
import { exitCodeOf, failureOf, type Failure } from './failure.js';
import type { AskTrust } from './project.js';
import { Screen } from './screen.js';
import { brief, exact, jsonLine, visible } from './text.js';

const MAX_STDIN_BYTES = 2 ** 24;
const STDIN_HINT_MS = 3000;

type Report = Partial<Omit<TurnResult, 'status'>> & {
  status: TurnResult['status'] | 'failed';
  sessionId?: string;
  error?: Failure['error'];
};

/** With nobody to ask, a config that isn't trusted yet stays so. */
export const distrust: AskTrust = ({ path }) => {
  process.stderr.write(
    `turnkeep: ${basename(path)} isn't trusted as it is now, so only its restrictions apply. Review it in a chat, or name it with --config.\n`,
  );
  return false;
};

/** One turn. The answer goes to stdout, and everything else to stderr. */
export async function headless(args: Arguments): Promise<number> {
  const screen = new Screen(process.stderr);
  let agent: Agent | undefined;
  try {
    agent = await openAgent(args, distrust, { attended: false });
    const prompt = [args.text, await readStdin()].filter((part) => part.trim()).join('\n\n');
    if (!prompt) throw new UsageError('There is no prompt. Give one as an argument, or on stdin.');
    const session = await chooseSession(agent, args);
    const activity = new Activity(screen, { prose: false });
    activity.follow(session);
    screen.status(() => activity.doing());
    const report = await runTurn(agent, session, prompt).finally(() => screen.status(undefined));
    await activity.shown();
    if (args.json) process.stdout.write(jsonLine(report));
    else if (report.text) process.stdout.write(`${visible(report.text.trimEnd())}\n`);
    screen.lines(explanationOf(report, args));
    // A mistake in the set-up may show only once the turn is tried.
    return report.error ? exitCodeOf({ status: 'failed', error: report.error }) : EXIT[report.status];
  } finally {
    await agent?.harness.close();
  }
}

async function runTurn({ harness }: Agent, session: Session, prompt: string): Promise<Report> {
  let signals = 0;
  const stopListening = onSignals(() => void (signals++ ? harness.close() : session.cancel()).catch(() => {}));
  let last: Partial<Report> = {};
  session.on('turn.ended', ({ turnId, text, usage }) => (last = { turnId, text, usage }));
  try {
    // As steering, a prompt takes the place of an answer to a turn that waits.
    return { sessionId: session.id, ...(await session.run(prompt, { whenBusy: 'steer' })) };
  } catch (error) {
    return { sessionId: session.id, ...last, ...(signals ? { status: 'cancelled' } : failureOf(error)) };
  } finally {
    stopListening();
  }
}

function explanationOf(report: Report, args: Arguments): string[] {
  if (report.status !== 'waiting') return [endingText(report) ?? []].flat();
  return [
    ...report.pending!.map(
      ({ kind, tool, input }) =>
        `Waiting for ${kind === 'approval' ? 'approval' : 'an answer'}: ${brief(exact(`${tool} ${subjectOf(input)}`), 200)}`,
    ),
    visible(
      `Answer with ${resumeAdvice(args, report.sessionId!)}, or allow such calls beforehand with --allow or --mode.`,
    ),
  ];
}

async function readStdin(): Promise<string> {
  if (process.stdin.isTTY) return '';
  const hint = () => process.stderr.write('turnkeep: waiting for stdin to end. If there is none, add < /dev/null.\n');
  const timer = setTimeout(hint, STDIN_HINT_MS);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > MAX_STDIN_BYTES)
        throw new UsageError('stdin is over 16 MB. Name the file in the prompt instead.');
      chunks.push(chunk);
    }
  } finally {
    clearTimeout(timer);
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw new UsageError("stdin isn't UTF-8 text. Convert it, or name the file in the prompt instead.");
  }
}
