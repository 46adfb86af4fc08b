"""Codex's code-mode host: the gRPC service to which it hands every script."""
