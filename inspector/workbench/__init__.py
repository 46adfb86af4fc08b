"""Wires runtime, tools, gate and database into open sessions, behind the control interface."""
