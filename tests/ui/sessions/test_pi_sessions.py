"""pi's folder is offered beside Codex's."""

import os
import shutil
from pathlib import Path

import pytest

from tests.dialects.test_pi import SESSION


@pytest.mark.slow
def test_the_folder_is_offered_once_it_exists(app):
    assert not app.window.welcome.cards["import_pi"].isVisible()
    folder = Path(os.environ["PI_CODING_AGENT_SESSION_DIR"], "--project--")
    folder.mkdir(parents=True)
    shutil.copy(SESSION, folder)
    app.quit()
    app.start()
    app.click(app.window.welcome.cards["import_pi"])
    app.until(lambda: [session.cell_count for session in app.window.sessions.sessions] == [13])
