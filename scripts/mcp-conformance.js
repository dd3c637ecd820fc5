// Runs the official MCP conformance suite against the built package: the scenarios named as arguments, or all of
// them. The suite starts this file again as the client under test.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { auth } from '@modelcontextprotocol/sdk/client/auth.js';
import { ClientCredentialsProvider, PrivateKeyJwtProvider } from '@modelcontextprotocol/sdk/client/auth-extensions.js';
import { createHarness } from 'turnkeep';
import { mcp } from 'turnkeep/mcp';
import { fakeModel } from 'turnkeep/testing';

/** A host's side of OAuth. The suite's authorization server approves at once, with a redirect. */
function hostProvider({ client_id, client_secret }) {
  const redirectUrl = 'http://localhost:3000/callback';
  const saved = { client: client_id && { client_id, client_secret } };
  const provider = {
    redirectUrl,
    clientMetadataUrl: 'https://conformance-test.local/client-metadata.json',
    clientMetadata: { client_name: 'turnkeep', redirect_uris: [redirectUrl] },
    clientInformation: () => saved.client,
    saveClientInformation: (client) => void (saved.client = client),
    tokens: () => saved.tokens,
    saveTokens: (tokens) => void (saved.tokens = tokens),
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
    discoveryState: () => saved.discovery,
    saveDiscoveryState: (discovery) => void (saved.discovery = discovery),
    redirectToAuthorization: (url) => void (saved.signIn = url),
  };
  /** Whether there was a sign-in to finish. */
  async function signIn(serverUrl) {
    if (!saved.signIn) return false;
    const { headers } = await fetch(saved.signIn, { redirect: 'manual' });
    saved.signIn = undefined;
    const authorizationCode = new URL(headers.get('location')).searchParams.get('code');
    await auth(provider, { serverUrl, authorizationCode });
    return true;
  }
  return { provider, signIn };
}

async function callEveryTool(server) {
  const harness = createHarness({
    model: fakeModel(({ step, toolNames }) =>
      step || !toolNames.length
        ? 'done'
        : toolNames.map((call) => ({ call, input: call.endsWith('add_numbers') ? { a: 2, b: 3 } : {} })),
    ),
    plugins: [mcp({ servers: { server } })],
    permissions: { mode: 'trust' },
    onApproval: () => ({ value: {} }),
  });
  harness.on('warning', ({ message }) => console.error(message));
  await harness.session('conformance').run('Call every tool.');
  await harness.close();
}

const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: context = '{}' } = process.env;
if (scenario?.startsWith('auth/client-credentials')) {
  const {
    client_id: clientId,
    client_secret: clientSecret,
    private_key_pem: privateKey,
    signing_algorithm: algorithm,
  } = JSON.parse(context);
  const authProvider = privateKey
    ? new PrivateKeyJwtProvider({ clientId, privateKey, algorithm })
    : new ClientCredentialsProvider({ clientId, clientSecret });
  await callEveryTool({ url: process.argv.at(-1), authProvider });
} else if (scenario) {
  const url = process.argv.at(-1);
  const { provider, signIn } = hostProvider(JSON.parse(context));
  for (let attempt = 0; attempt < 3; attempt++) {
    await callEveryTool({ url, authProvider: scenario.startsWith('auth/') ? provider : undefined });
    if (!(await signIn(url))) break;
  }
} else {
  const suite = join(import.meta.dirname, '../node_modules/.bin/conformance');
  const command = ['client', '--command', 'node scripts/mcp-conformance.js'];
  const run = (...args) =>
    spawnSync(process.execPath, [suite, ...args], { cwd: join(import.meta.dirname, '..'), encoding: 'utf8' });
  const chosen = process.argv.slice(2);
  const all = [...run('list', '--client').stdout.matchAll(/^ +- (\S+)/gm)].map(([, name]) => name);
  // One at a time, since a scenario checks the timing of retries.
  for (const name of chosen.length ? chosen : all) {
    const { status, stdout, stderr } = run(...command, '--scenario', name);
    console.log(`${status === 0 ? 'pass' : 'FAIL'} ${name}`);
    if (status === 0) continue;
    if (chosen.length) console.log(stdout, stderr);
    process.exitCode = 1;
  }
}
