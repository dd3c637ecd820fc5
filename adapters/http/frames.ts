import type { Frame, WatchOptions } from 'turnkeep';
import { accessToView, blankView, type Caller } from './access.js';
import { publicFrame } from './errors.js';

const blankFrame = (id: string): Frame => ({
  type: 'snapshot',
  epoch: 'none',
  seq: 0,
  cursor: 'none:0',
  projection: { view: blankView(id), items: [] },
});

/**
 * A session's frames, as far as the caller may see them. Anyone may watch an id, since a UI does so before its first
 * message. A session that is created or deleted meanwhile starts with a snapshot, where access is decided again.
 */
export async function* visibleFrames(caller: Caller, id: string, options: WatchOptions): AsyncGenerator<Frame, void> {
  const session = caller.harness.session(id);
  let visible = options.after !== undefined && !!(await accessToView(caller, await session.view()));
  let blank = false;
  for await (const frame of session.watch({ ...options, after: visible ? options.after : undefined })) {
    if (frame.type === 'snapshot') visible = !!(await accessToView(caller, frame.projection.view));
    if (visible) yield caller.options.exposeErrors ? frame : publicFrame(frame);
    else if (!blank) yield blankFrame(id);
    blank = !visible;
  }
}
