"""Tells PyInstaller, through an entry point, where its hook for this package is."""


def hook_folders() -> list[str]:
    return list(__path__)
