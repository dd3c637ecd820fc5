import type { LanguageModelV4Prompt } from '@ai-sdk/provider';

/** The first reason for which a real provider would reject this prompt, if there is one. */
export function promptProblem(prompt: LanguageModelV4Prompt): string | undefined {
  const [seen, open] = [new Set<string>(), new Set<string>()];
  if (!/^(user|tool)$/.test(prompt.at(-1)?.role ?? '')) return 'it must end on a user or tool message';
  for (const [index, { role, content }] of prompt.entries()) {
    if (role !== 'tool' && open.size) break;
    if (!content.length) return `message ${index} is empty`;
    if (role === 'system') {
      if (index > 0) return 'a system message comes after the start';
      continue;
    }
    for (const part of content) {
      if (part.type === 'text' && !part.text.trim()) return `message ${index} has a blank text part`;
      if (part.type === 'tool-call' && !part.providerExecuted) {
        if (!/^[\w-]{1,40}$/.test(part.toolCallId)) return `the call id "${part.toolCallId}" is not legal`;
        if (seen.has(part.toolCallId)) return `the call id "${part.toolCallId}" is used twice`;
        if (Object.prototype.toString.call(part.input) !== '[object Object]')
          return `the input of "${part.toolCallId}" is not an object`;
        seen.add(part.toolCallId);
        open.add(part.toolCallId);
      }
      if (part.type === 'tool-result' && role === 'tool' && !open.delete(part.toolCallId))
        return `the result "${part.toolCallId}" has no call`;
    }
  }
  if (open.size) return `the call "${[...open][0]}" has no result`;
  // JSON.stringify escapes only those surrogates that have lost their other half.
  return /(?<!\\)(\\\\)*\\ud[89a-f]/.test(JSON.stringify(prompt)) ? 'it holds half of a character' : undefined;
}
