@echo off
rem MeiboDesk's own Python, for scripts and for plugins: meibodesk-python -m pip install PLUGIN
setlocal
set "PYTHONHOME="
set "PYTHONPATH="
set "PYTHONNOUSERSITE=1"
"%~dp0python\python.exe" %*
