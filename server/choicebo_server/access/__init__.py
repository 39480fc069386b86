"""Who may call: certificates, tokens, roles and rates."""
