import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';

const MAX_HEAP_MB = 256;
/** Tables and nested lists are padded, so Markdown can be far longer than its HTML. */
const MAX_GROWTH = 10;

const PIECE_LENGTH = 50_000;
/** What must stay in one piece, or else the start of a heading or paragraph. */
const BOUNDARY =
  /<!--[^]*?(?:-->|$)|<(script|style|pre|table|ol|ul|blockquote)[\s>][^]*?(?:<\/\1|$)|(<(?:h[1-6]|p)[\s>])/gi;

const CONVERTER = `
  const { parentPort, workerData: { library, pieces } } = require('node:worker_threads');
  const converter = new (require(library).NodeHtmlMarkdown)({ maxConsecutiveNewlines: 2 });
  parentPort.postMessage(pieces.map((piece) => converter.translate(piece)).join('\\n\\n'));
`;

/**
 * HTML as Markdown, or as bare text if that takes too much time, stack or memory. The converter's cost is worse than
 * linear on some markup, so it runs in a thread that can be stopped.
 */
export async function toMarkdown(html: string, budgetMs: number, signal: AbortSignal): Promise<string> {
  const library = createRequire(import.meta.url).resolve('node-html-markdown');
  const worker = new Worker(CONVERTER, {
    eval: true,
    execArgv: [],
    // The converter takes a doctype or an XML declaration for text.
    workerData: { library, pieces: split(html.replace(/<(?:!doctype|\?xml)[^<>]*>/gi, '')) },
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
  });
  // An error that comes after the budget is spent would otherwise be uncaught.
  worker.on('error', () => {});
  const late = AbortSignal.timeout(budgetMs);
  try {
    const [markdown] = (await once(worker, 'message', { signal: AbortSignal.any([signal, late]) })) as [string];
    return markdown.length > html.length * MAX_GROWTH ? bareText(html) : markdown;
  } catch {
    signal.throwIfAborted();
    return bareText(html);
  } finally {
    await worker.terminate();
  }
}

/** Cuts a long page between blocks, since the converter copies all of its output so far for each node. */
function split(html: string): string[] {
  const cuts = [0];
  for (const { index, 2: blockStart } of html.matchAll(BOUNDARY)) {
    if (blockStart && index - cuts.at(-1)! > PIECE_LENGTH) cuts.push(index);
  }
  return cuts.map((from, position) => html.slice(from, cuts[position + 1]));
}

function bareText(html: string): string {
  const text = html.replace(/<(script|style)\b[^]*?(?:<\/\1\s*>|$)|<[^<>]*>/gi, ' ').replace(/\s+/g, ' ');
  return `[This page is too complex to convert to Markdown, so only its text follows.]\n${text.trim()}`;
}
