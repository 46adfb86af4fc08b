"""Code Mode Inspector: see, replay and write the scripts that agents run in code mode."""

from inspector import compat

compat.install()
