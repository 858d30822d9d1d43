from tests.gui.conftest import start  # noqa: F401
