"""Public names are imported on first use, so PyInstaller cannot find their modules itself."""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

hiddenimports = collect_submodules("howfar", lambda name: "_pyinstaller" not in name)
datas = collect_data_files("howfar", includes=["__init__.pyi"])
