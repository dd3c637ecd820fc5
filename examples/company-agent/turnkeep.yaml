# yaml-language-server: $schema=../../turnkeep.schema.json
name: helpdesk
model: ${HELPDESK_MODEL:-anthropic:claude-sonnet-4-5}
instructions: You are the IT help desk of ${COMPANY:-Example Ltd}. Follow the skill that applies, and answer briefly.

limits:
  steps: ${HELPDESK_STEPS:-12}
toolSettings:
  timeoutMs:
    mcp__assets__find_asset: 10000

permissions:
  allow: [mcp__assets__find_asset]
  deny:
    - match: mcp__assets__wipe_asset
      hint: Only the security team wipes devices. Open a ticket instead.

mcp:
  servers:
    assets:
      command: ${NODE:-node}
      args: [assets-server.ts]

plugins: [helpdesk]
