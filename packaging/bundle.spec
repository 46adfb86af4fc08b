"""Builds dist/code-mode-inspector/, a folder that runs without Python: `python3 packaging/dev.py bundle`."""

import shutil
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, copy_metadata
from PySide6.QtGui import QImage

NAME = "code-mode-inspector"
HERE = Path(CONF["specpath"])
ROOT = HERE.parent
ICON = ROOT / "resources" / "icon.svg"

# Commands and helpers are loaded by name, so all of our modules are listed.
modules = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in (ROOT / "inspector").rglob("[a-z]*.py")]
analysis = Analysis(
    [str(HERE / "bundle_main.py")],
    pathex=[str(ROOT)],
    hiddenimports=[*modules, "PIL.ImageDraw", "PIL.ImageFont"],  # the demo draws a chart
    binaries=collect_dynamic_libs("py_mini_racer"),
    datas=[
        (str(ROOT / "resources"), "inspector/resources"),
        *collect_data_files("inspector"),
        *collect_data_files("py_mini_racer", includes=["*.dat"]),
        *collect_data_files("qtawesome", includes=["fonts/codicon*"]),
        *copy_metadata(NAME, recursive=True),  # some libraries ask for their own version
    ],
    # Libraries mention these for work that we never ask of them.
    excludes=["mypy", "pytest", "rich", "setuptools", "tkinter"],
)
# PyInstaller's hook would load Qt into every worker, and point the programs that we start at our Qt plugins.
scripts = [script for script in analysis.scripts if script[0] != "pyi_rth_pyside6"]

picture = Path(CONF["workpath"], "icon.png")  # Windows keeps the icon in the program
assert QImage(str(ICON)).scaledToWidth(256).save(str(picture))
icon = str(picture) if sys.platform == "win32" else None
program = EXE(PYZ(analysis.pure), scripts, exclude_binaries=True, name="inspector", icon=icon)
folder = Path(COLLECT(program, analysis.binaries, analysis.datas, name=NAME).name)

for source, place in ((HERE / f"{NAME}.desktop", "applications"), (ICON, "icons/hicolor/scalable/apps")):
    (folder / "share" / place).mkdir(parents=True)
    shutil.copy(source, folder / "share" / place / f"{NAME}{source.suffix}")
