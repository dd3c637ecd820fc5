import type { SessionView } from 'turnkeep';

/** An idle session needs a person too, if a background sub-agent has a request. */
export const shownStatus = ({ status, pending }: SessionView): SessionView['status'] =>
  status === 'idle' && pending.length ? 'waiting' : status;
