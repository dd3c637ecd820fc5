import type { CallToolResult, ContentBlock, ReadResourceResult } from '@modelcontextprotocol/sdk/types.js';

/** MCP content as an AI SDK content part. */
export type Part = { type: 'text'; text: string } | { type: 'file'; data: string; mediaType: string };

const text = (value: string): Part => ({ type: 'text', text: value });

const file = (data: string, mediaType = 'application/octet-stream'): Part =>
  data ? { type: 'file', data, mediaType } : text(`(an empty ${mediaType} file)`);

export function resourcePart(resource: ReadResourceResult['contents'][number]): Part {
  if ('text' in resource) return text(resource.text);
  return resource.mimeType?.startsWith('text/')
    ? text(Buffer.from(resource.blob, 'base64').toString())
    : file(resource.blob, resource.mimeType);
}

export function partOf(block: ContentBlock): Part {
  if (block.type === 'text') return text(block.text);
  if (block.type === 'resource') return resourcePart(block.resource);
  if (block.type === 'resource_link')
    return text(`Resource "${block.name}" at ${block.uri}${block.description ? `: ${block.description}` : ''}`);
  return file(block.data, block.mimeType);
}

export const textOf = (parts: Part[]): string =>
  parts.map((part) => (part.type === 'text' ? part.text : `(a file of type ${part.mediaType})`)).join('\n');

/** What a tool returns for these parts. */
export const outputOf = (parts: Part[]): Part[] | string =>
  parts.some(({ type }) => type === 'file') ? parts : textOf(parts);

/** Servers repeat structured content as text, so it is used only where there is none. */
export function resultOf({ content = [], structuredContent, isError }: CallToolResult): Part[] | string {
  const parts = content.map(partOf);
  if (structuredContent !== undefined && !content.some(({ type }) => type === 'text'))
    parts.push(text(JSON.stringify(structuredContent)));
  if (isError) throw new Error(textOf(parts) || 'the server gave no reason.');
  return outputOf(parts);
}
