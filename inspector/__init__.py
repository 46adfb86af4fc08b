"""Code Mode Inspector: see, replay and write the scripts that agents run in code mode."""

from inspector import compat

__version__ = "0.2.0"

compat.install()
