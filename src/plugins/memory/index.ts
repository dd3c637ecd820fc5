/**
 * Notes that last across sessions.
 * @packageDocumentation
 */

export { memory, memoryShape, type MemoryOptions, type MemoryPlugin } from './memory.js';
export type { MemoryNote, MemoryScope } from './notebook.js';
