"""The tools that Codex has without any server: shell, patch, images, plan, search and MCP resources."""
