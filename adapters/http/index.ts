/**
 * Serves a harness over HTTP, a WebSocket or a MessagePort, to `turnkeep/client` and the AI SDK's `useChat`.
 * @packageDocumentation
 */

export type { Socket } from '../client/wire.js';
export { createHandler, type Handler, type HandlerOptions } from './handler.js';
export { toNodeListener } from './node-listener.js';
export type { Access, Identity, ServiceOptions, Visit } from './options.js';
export { serveSocket, type SocketOptions } from './socket.js';
