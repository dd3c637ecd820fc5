import { outputText, type ModelRequest, type ToolOutput } from 'turnkeep';
import type { Timeline, TimelineCall, TimelineStep, TimelineTurn } from 'turnkeep/metrics';
import { callLines, endingText } from './calls.js';
import type { Screen } from './screen.js';
import { brief, dateOf, dotted, duration, plural, usageText, visible } from './text.js';

const indented = (text: string, by: string) =>
  text.trim()
    ? visible(text.trimEnd())
        .split('\n')
        .map((line) => by + line)
    : [];

export function timelineText({ sessionId, turns, children }: Timeline, screen: Screen): string {
  const { paint } = screen;
  return [
    paint('bold', visible(dotted(`Session ${sessionId}`, plural(turns.length, 'turn')))),
    ...turns.flatMap((turn, index) => ['', ...turnLines(turn, index, screen)]),
    '',
    ...children.map((id) => paint('dim', visible(`Child session: ${id}`))),
    paint('dim', 'Add --step <number> for the request that the model saw.'),
  ].join('\n');
}

function turnLines(turn: TimelineTurn, index: number, screen: Screen): string[] {
  const { paint } = screen;
  const parts = [
    ...turn.inputs.map(({ seq, text, actor }) => {
      const speaker = actor ? `${brief(actor.name ?? actor.id, 40)}: ` : '';
      return {
        seq,
        lines: text ? [`${paint('cyan', '›')} ${speaker}${indented(text, '  ').join('\n').slice(2)}`] : [],
      };
    }),
    ...turn.steps.map((step) => ({ seq: step.seq, lines: stepLines(step, screen) })),
    ...turn.compactions.map(({ seq, kind }) => ({ seq, lines: [paint('dim', `  compacted: ${kind}`)] })),
  ];
  const facts = dotted(dateOf(turn.at), turn.status, duration(turn.ms), usageText(turn.usage));
  const ending = endingText(turn);
  return [
    `${paint('bold', `Turn ${index + 1}`)} ${paint('dim', facts)}`,
    ...parts.sort((a, b) => a.seq - b.seq).flatMap(({ lines }) => lines),
    ...(ending ? [paint('yellow', ending)] : []),
  ];
}

function stepLines({ seq, model, usage, ms, text, error, calls }: TimelineStep, screen: Screen): string[] {
  const { paint, width } = screen;
  const facts = dotted(`step ${seq}`, model, usageText(usage), ms !== undefined && duration(ms));
  return [
    ...(model ? [paint('dim', `  ${visible(facts)}`)] : []),
    ...indented(error ?? '', '    ').map((line) => paint('red', line)),
    ...indented(text, '    '),
    ...calls.flatMap((call) => {
      const [head, ...result] = callLines(call, paint, width - 4);
      const why = brief(decisionText(call), 500);
      return [head!, ...(why ? [paint('magenta', `  ${why}`)] : []), ...result].map((line) => `    ${line}`);
    }),
  ];
}

function decisionText({ decision, requests, ms }: TimelineCall): string {
  const answers = requests.map(({ answer }) => {
    if (!answer) return 'not answered';
    const verb = answer.approve === undefined ? 'answered' : answer.approve ? 'approved' : 'declined';
    return answer.actor ? `${verb} by ${answer.actor.name ?? answer.actor.id}` : verb;
  });
  const ruled = decision && decision.rule !== 'answer' && `${decision.verdict}: ${decision.rule}`;
  return dotted(ruled, ...answers, ms !== undefined && duration(ms));
}

export function requestText({ instructions, tools, messages }: ModelRequest, { paint }: Screen): string {
  const section = (title: string, text: string) => [paint('bold', visible(title)), ...indented(text, '  ')].join('\n');
  return [
    section('instructions', instructions),
    section('tools', tools.map((tool) => (tool as { name: string }).name).join(', ')),
    ...messages.map(({ role, content }) => {
      if (typeof content === 'string') return section(role, content);
      const parts = content.map((part) => {
        if (part.type === 'tool-call') return `${part.toolName} ${JSON.stringify(part.input)}`;
        if (part.type === 'tool-result') return outputText(part.output as ToolOutput);
        return 'text' in part ? part.text : `[${part.type}]`;
      });
      return section(role, parts.join('\n'));
    }),
  ].join('\n\n');
}
