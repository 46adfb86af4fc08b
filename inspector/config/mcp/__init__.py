"""MCP servers: their settings, and the forms in which other programs and READMEs write them."""
