"""MCP servers as a tool source: their transports, their client and their names."""
