"""Starts MeiboDesk in the built application, as `python -I launch.py`."""

import ctypes
import os
import sys
from pathlib import Path

# Like this process, the worker must take nothing from another Python or Qt on the computer.
for name in ("PYTHONHOME", "PYTHONPATH", "QT_PLUGIN_PATH", "QT_QPA_PLATFORM_PLUGIN_PATH"):
    os.environ.pop(name, None)
os.environ["PYTHONNOUSERSITE"] = "1"

if sys.platform == "win32":
    # The taskbar would otherwise take the window for Python's. The shortcuts in meibodesk.iss carry the same name.
    ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("MeiboDesk")
else:
    # OpenSSL would look for them in the folder where the application was built.
    os.environ.setdefault("SSL_CERT_FILE", str(Path(sys.prefix, "ssl", "cacert.pem")))

if __name__ == "__main__":
    from meibodesk.cli.main import main

    main()
