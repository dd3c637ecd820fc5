const SECRET_FILE =
  /^(\.env.*|.+\.env|\.npmrc|\.netrc|\.pgpass|\.pypirc|\.git-credentials|credentials(\.json)?|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|.+\.(pem|key|p12|pfx|jks|keystore|ppk))$/i;
const SECRET_FOLDER = /^\.(ssh|aws|gnupg|kube|docker)$/i;
const AGENT_CONFIG = /^(turnkeep(\.config)?\.(ya?ml|json)|\.turnkeep|\.mcp\.json|\.claude)$/i;

export const AGENT_CONFIG_CAUTION = "is part of the agent's configuration";

/** Why a file or folder of this name needs approval, if it does. */
export function sensitivityOf(name: string, isLast: boolean): string | undefined {
  if (name.toLowerCase() === '.git') return "is part of git's own data";
  if (AGENT_CONFIG.test(name)) return AGENT_CONFIG_CAUTION;
  return SECRET_FOLDER.test(name) || ((isLast || name.startsWith('.env')) && SECRET_FILE.test(name))
    ? 'may hold secrets'
    : undefined;
}
