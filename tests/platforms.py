"""What tests need that not every system has."""

import os

import pytest

on_windows = pytest.mark.skipif(os.name != "nt", reason="it is about Windows")
on_posix = pytest.mark.skipif(os.name != "posix", reason="it needs forks, signals, modes or limits")
