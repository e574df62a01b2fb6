"""OAuth for /mcp, as MCP's specification describes. Authlib loads with the first app."""
