import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';

const MAX_HEAP_MB = 256;
/** Tables and nested lists are padded, so Markdown can be far longer than its HTML. */
const MAX_GROWTH = 10;

const CONVERTER = `
  const { parentPort, workerData: { library, html } } = require('node:worker_threads');
  parentPort.postMessage(require(library).NodeHtmlMarkdown.translate(html, { maxConsecutiveNewlines: 2 }));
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
    // The converter takes a doctype for text.
    workerData: { library, html: html.replace(/<!doctype[^<>]*>/i, '') },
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

function bareText(html: string): string {
  const text = html.replace(/<(script|style)\b[^]*?(?:<\/\1\s*>|$)|<[^<>]*>/gi, ' ').replace(/\s+/g, ' ');
  return `[This page is too complex to convert to Markdown, so only its text follows.]\n${text.trim()}`;
}
