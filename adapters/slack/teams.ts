import type { webApi } from '@slack/bolt';
import { HarnessError, type Awaitable } from 'turnkeep';

/** A bot token, or a function from a team's id to its token. */
export type SlackToken = string | ((team: string) => Awaitable<string>);

const TIMEOUT_MS = 30_000;

/** The app, as one team has installed it. */
export interface Installation {
  token: string;
  client: webApi.WebClient;
  tenant: string;
  botUserId: string;
  botId?: string;
}

/** Finds each team's installation. Tokens are asked for at each use, so they can rotate, and are never stored. */
export function installations(
  { WebClient }: typeof webApi,
  source: SlackToken,
  clientOptions: webApi.WebClientOptions = {},
): (team: string) => Promise<Installation> {
  const known = new Map<string, { token: string; installation: Promise<Installation> }>();

  async function identify(token: string, team: string): Promise<Installation> {
    // The client's own retries would post again what may have been posted.
    const once = { retryConfig: { retries: 0 }, rejectRateLimitedCalls: true };
    const client = new WebClient(token, { timeout: TIMEOUT_MS, ...clientOptions, ...once });
    const { team_id, user_id, bot_id } = await client.auth.test();
    return { token, client, tenant: team || team_id!, botUserId: user_id!, botId: bot_id };
  }

  return async (named) => {
    // One token is one team, whichever side of a shared channel an event names.
    const [team, token] = typeof source === 'string' ? ['', source] : [named, await source(named)];
    if (!token)
      throw new HarnessError('invalid_options', `slackBot.token gave no token${team && ` for team ${team}`}.`);
    if (known.get(team)?.token !== token) {
      const installation = identify(token, team);
      known.set(team, { token, installation });
      installation.catch(() => known.delete(team));
    }
    return known.get(team)!.installation;
  };
}
