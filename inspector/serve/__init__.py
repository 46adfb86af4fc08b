"""Code mode for agents: Codex's host and launcher, and the MCP server."""
