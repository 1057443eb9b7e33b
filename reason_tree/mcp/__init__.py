"""`mcp`: solve, check and verify for agents. Only `server` imports the SDK."""
