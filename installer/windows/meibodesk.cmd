@"%~dp0python\python.exe" -I "%~dp0launch.py" %*
