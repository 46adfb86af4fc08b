"""The network allow-list of sandboxed commands: its proxy, and what that lets through."""
