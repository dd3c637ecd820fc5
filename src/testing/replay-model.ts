import { checkOptions, HarnessError, outputText, shapes, type Entry, type Session, type ToolOutput } from 'turnkeep';
import { fakeModel, providerError, type FakeModel, type FakeReply, type FakeRequest } from './fake-model.js';
import { readRecording, textsOf, type Exchange, type RecordedStep } from './recording.js';

/** A session, or the text that `exportJsonLines` gave for one or more. */
export type Recording = Pick<Session, 'id' | 'entries'> | string;

export interface ReplayOptions {
  /** Parts of a request that may differ from the recording. */
  ignore?: ('instructions' | 'tools' | 'inputs' | 'results')[];
  /** Applied to both sides before they are compared, to blank out what varies, such as times or folders. */
  normalize?: (text: string) => string;
}

export interface ReplayModel extends FakeModel {
  /** The text that started each turn of the first session. */
  readonly inputs: string[];
  /** Throws if a request departed from the recording, or if some of its steps weren't reached. */
  assertDone(): void;
}

const PARTS = ['inputs', 'results', 'tools', 'instructions'] as const;
/** A sub-agent's id differs in every session. */
const AGENT_ID = /\b(agent) [\da-f]{10}\b/gi;
const EXCERPT = 80;
const optionsShape = shapes.object({ ignore: shapes.list(shapes.oneOf(...PARTS)), normalize: shapes.function });

/**
 * A model that gives a session's recorded replies, for as long as each request is as it was. At the first difference
 * it fails the turn, and says what differs. Give child sessions after their root.
 */
export async function replayModel(
  recorded: Recording | Recording[],
  options: ReplayOptions = {},
): Promise<ReplayModel> {
  checkOptions(options, optionsShape, 'replayModel');
  const logs = (await Promise.all([recorded].flat().map(logsOf))).flat();
  const tracks = logs.map(([id, log]) => ({ id, next: 0, ...readTrack(id, log) }));
  const first = tracks.find(({ steps }) => steps.length)?.steps[0];
  if (!first) throw new HarnessError('not_found', 'The recording has no steps. Check the session id and the store.');
  let departure: string | undefined;

  function answer(request: FakeRequest): FakeReply {
    const actual = exchangeOf(request);
    const open = tracks.filter(({ steps, next }) => next < steps.length);
    const candidates = open.map((track) => {
      const step = track.steps[track.next]!;
      return { track, step, found: differences(step.expected, actual, options) };
    });
    const closest = candidates.sort((a, b) => a.found.length - b.found.length)[0];
    if (!departure && closest && !closest.found.length) {
      const { reply } = closest.step;
      closest.track.next++;
      return typeof reply === 'string' ? providerError(400, reply) : reply;
    }
    const summary = candidates.find(({ step }) => asksForSummary(request, step))?.step.summary;
    if (!departure && summary) return summary;
    departure ??= closest
      ? `The run departs from the recording at step ${closest.track.next + 1} of session "${closest.track.id}" (entry ${closest.step.seq}).\n${closest.found.join('\n')}\nRecord it again, or allow the difference with the options ignore or normalize.`
      : 'The run goes on past the end of the recording.';
    return providerError(400, departure);
  }

  // Under its recorded name, the model has the same window and prices.
  const [, provider, modelId] = /^(.*?):(.*)$/.exec(first.model) ?? [];
  return {
    ...fakeModel(answer, { provider, modelId }),
    inputs: tracks[0]!.inputs,
    assertDone() {
      if (departure) throw new Error(departure);
      const short = tracks.find(({ steps, next }) => next < steps.length);
      if (short)
        throw new Error(
          `The run stopped after ${short.next} of the ${short.steps.length} steps of session "${short.id}".`,
        );
    },
  };
}

function readTrack(id: string, log: Entry[]): ReturnType<typeof readRecording> {
  try {
    return readRecording(log);
  } catch (cause) {
    const message = `The recording of session "${id}" has entries that are missing or changed. Export it again.`;
    throw new HarnessError('invalid_input', message, { cause });
  }
}

async function logsOf(recording: Recording): Promise<[string, Entry[]][]> {
  const shape = shapes.orImplementation('entries', { type: 'string', title: 'a session, or its JSON Lines' });
  checkOptions(recording, shape, 'The recording');
  if (typeof recording !== 'string') {
    const log: Entry[] = [];
    for await (const entry of recording.entries()) log.push(entry);
    return [[recording.id, log]];
  }
  const entries = recording.split('\n').flatMap((line, index) => (line.trim() ? parseLine(line, index + 1) : []));
  return [...Map.groupBy(entries, ({ sessionId }) => sessionId)];
}

function parseLine(line: string, number: number): Entry & { sessionId: string } {
  let cause: unknown;
  try {
    const entry = JSON.parse(line.trim()) as Entry & { sessionId: string };
    if (typeof entry.seq === 'number') return entry;
  } catch (error) {
    cause = error;
  }
  const message = `Line ${number} of the recording is no log entry. Pass the text from exportJsonLines, not a path.`;
  throw new HarnessError('invalid_input', message, { cause });
}

const asksForSummary = ({ prompt, toolNames, instructions }: FakeRequest, step: RecordedStep) =>
  !!step.summary && prompt.length === 2 && !toolNames.length && instructions !== step.expected.instructions;

function exchangeOf({ prompt, instructions, toolNames: tools }: FakeRequest): Exchange {
  const news = prompt.slice(prompt.findLastIndex(({ role }) => role === 'assistant') + 1);
  const results = news
    .flatMap(({ role, content }) => (role === 'tool' ? content : []))
    .flatMap((part) => (part.type === 'tool-result' ? outputText(part.output as ToolOutput) : []));
  return {
    instructions,
    tools,
    results,
    inputs: news.flatMap(({ role, content }) => (role === 'user' ? textsOf(content) : [])),
  };
}

function differences(expected: Exchange, actual: Exchange, options: ReplayOptions): string[] {
  const { ignore = [], normalize = (text) => text } = options;
  return PARTS.flatMap((part) => {
    if (ignore.includes(part) || expected[part] === undefined) return [];
    const [was, is] = [expected, actual].map((side) =>
      normalize(
        part === 'tools' ? side.tools.toSorted().join(', ') : [side[part]].flat().join('\n').replace(AGENT_ID, '$1'),
      ),
    ) as [string, string];
    if (was === is) return [];
    let at = 0;
    while (was[at] === is[at]) at++;
    const from = Math.max(0, at - EXCERPT / 2);
    const excerpt = (text: string) => JSON.stringify((from ? '…' : '') + text.slice(from, at + EXCERPT));
    return `The ${part} differ.\n  recorded: ${excerpt(was)}\n  this run: ${excerpt(is)}`;
  });
}
