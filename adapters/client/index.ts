/**
 * Sessions on a server that runs `turnkeep/http`, from a browser, a worker or Node.
 * @packageDocumentation
 */

export { applyFrame, HarnessError, type Frame, type Item, type Watched } from 'turnkeep/protocol';
export { createClient, type Client, type ClientOptions } from './client.js';
export type { ClientHeaders } from './http-transport.js';
export type { RemoteAnswer, RemoteSession, RemoteSubmitOptions } from './session.js';
export type { SessionSnapshot, WatchStore } from './store.js';
export type { Socket } from './wire.js';
