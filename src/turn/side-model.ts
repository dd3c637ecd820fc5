import { setTimeout as sleep } from 'node:timers/promises';
import type { LanguageModel } from 'ai';
import { HarnessError } from '../common/harness-error.js';
import { estimateTokens } from '../common/text.js';
import type { SideModel } from '../context/strategy.js';
import { retryDelay } from '../model/failure.js';
import { Reply } from '../model/reply.js';
import { buildRequest } from '../model/request.js';
import { streamReply } from '../model/stream.js';
import { textOf } from '../session/messages.js';
import type { Run } from './run.js';

/** A model to ask outside the conversation, with the run's retries, deadline and accounts. */
export async function sideModel(run: Run, model?: LanguageModel): Promise<SideModel> {
  const { retry, resolveModel, modelSettings } = run.host.settings;
  const target = model ? await resolveModel(model) : run.target;
  const { signal } = run;
  return {
    window: target.window,
    async generate({ instructions, prompt, maxOutputTokens }) {
      const settings = model
        ? { maxOutputTokens }
        : { headers: modelSettings.headers, providerOptions: modelSettings.providerOptions, maxOutputTokens };
      const options = buildRequest(target, settings, instructions, [
        { role: 'user', content: [{ type: 'text', text: prompt }] },
      ]);
      for (let attempt = 1; ; attempt++) {
        const reply = new Reply();
        await streamReply(target.model, options, reply, { signal, idleTimeoutMs: retry.idleTimeoutMs });
        signal.throwIfAborted();
        if (!reply.failure) {
          const usage = reply.usage(target, estimateTokens(instructions + prompt));
          await run.commit([{ type: 'usage.added', usage, steps: 0, turnId: run.log.state.turn?.id }]);
          await run.host.root?.charge(usage, 0);
          return { text: textOf(reply.content(false)), complete: reply.finish === 'done' };
        }
        const delayMs = retryDelay(reply.failure, attempt, retry);
        const code = reply.failure.kind === 'overflow' ? 'context_overflow' : 'model_failed';
        if (delayMs === undefined) throw new HarnessError(code, `${target.name} failed: ${reply.failure.message}`);
        await sleep(delayMs, undefined, { signal });
      }
    },
  };
}
