import { randomUUID } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname, uptime } from 'node:os';
import { digest } from '../common/json.js';

let machine: string | undefined;

/** Names the space in which a process id means something: this boot of this machine, and its PID namespace. */
function thisMachine(): string {
  if (machine) return machine;
  if (process.platform !== 'linux')
    return (machine = digest(`${hostname()} ${Math.round((Date.now() / 1000 - uptime()) / 60)}`));
  try {
    return (machine = digest(
      readFileSync('/proc/sys/kernel/random/boot_id', 'utf8') + readlinkSync('/proc/self/ns/pid'),
    ));
  } catch {
    // Without /proc, no other process can be proved to be a neighbour.
    return (machine = digest(randomUUID()));
  }
}

/** A name for one harness's leases. */
export const newOwner = (): string => `${thisMachine().slice(0, 16)}/${process.pid}/${randomUUID().slice(0, 8)}`;

/** Whether the owner's process is known to be gone. A wrong yes costs work but no safety, since writes are fenced. */
export function isDead(owner: string): boolean {
  const [where, pid] = owner.split('/');
  if (where !== thisMachine().slice(0, 16)) return false;
  try {
    return !process.kill(Number(pid), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
