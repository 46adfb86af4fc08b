"""Recovers the results that a rollout lacks from what each script printed.

The script runs on probes (`probes`), which turns its output into a template (`template`). Each way that the calls can
have gone is tried (`search`), and only what all matching ways agree on is kept (`agreement`). A last run on those
values must repeat the recording (`player`).
"""
