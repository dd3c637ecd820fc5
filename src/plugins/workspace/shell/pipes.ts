import { execFile } from 'node:child_process';
import { constants, openSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** File descriptors, which whoever takes the pipe must close. */
export interface Pipe {
  read: number;
  write: number;
}

/** Making pipes takes a process, so several are made at once. */
const BATCH_SIZE = 16;

/** Every read goes here. A new buffer for each would pile up some 60 MB between collections. */
const buffer = new Uint8Array(65_536);

const spare: Pipe[] = [];
let refilling: Promise<void> | undefined;

/** A real pipe. Node's own are sockets, on which `echo > /dev/stderr` and `tee /dev/stdout` fail on Linux. */
export async function takePipe(): Promise<Pipe> {
  while (!spare.length) await (refilling ??= refill().finally(() => (refilling = undefined)));
  return spare.pop()!;
}

/** Takes over the reading end of a pipe. A chunk is valid only during the call. */
export function readPipe(fd: number, onChunk: (chunk: Uint8Array) => unknown): Socket {
  const callback = (length: number) => (onChunk(buffer.subarray(0, length)), true);
  return new Socket({ fd, writable: false, onread: { buffer, callback } }).resume();
}

async function refill(): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'turnkeep-pipes-'));
  try {
    const paths = Array.from({ length: BATCH_SIZE }, (_, index) => join(folder, String(index)));
    await promisify(execFile)('mkfifo', paths);
    for (const path of paths) {
      // In this order, neither end waits for the other.
      const read = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      spare.push({ read, write: openSync(path, constants.O_WRONLY) });
    }
  } finally {
    await rm(folder, { recursive: true });
  }
}
