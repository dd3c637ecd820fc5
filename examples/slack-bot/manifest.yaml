# Paste this at https://api.slack.com/apps, under "Create New App", "From a manifest".
# For HTTP, turn socket_mode_enabled off and fill in the two request_url lines.
display_information:
  name: Turnkeep bot
  description: An agent that works in threads
features:
  bot_user:
    display_name: turnkeep
    always_online: true
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - chat:write
      - files:read
      - channels:history
      - groups:history
      - im:history
      - mpim:history
settings:
  socket_mode_enabled: true
  event_subscriptions:
    # request_url: https://bot.example.com/slack/events
    bot_events:
      - app_mention
      - message.channels
      - message.groups
      - message.im
      - message.mpim
  interactivity:
    is_enabled: true
    # request_url: https://bot.example.com/slack/events
