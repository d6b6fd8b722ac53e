"""What all pictures share: the figure, the lettering and the colours."""

from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from typing import Any

from howfar.runtime.text import visible

_LONGEST_LABEL = 40
_FONT_PACKAGE = "noto_cjk_sans_otc"
BLUE, ORANGE = "#3b6ea5", "#d9822b"


def require_matplotlib() -> None:
    if not (find_spec("matplotlib") and find_spec(_FONT_PACKAGE)):
        raise ImportError('pictures need howfar\'s `plot` extra: pip install ".[plot]" in a clone')


@cache
def lettering() -> dict[str, Any]:
    """Text that is never read as mathematics, with Chinese and Japanese from the extra's font."""
    from matplotlib.font_manager import FontProperties, fontManager

    path = str(files(_FONT_PACKAGE) / "NotoSansCJK-Regular.ttc")
    fontManager.addfont(path)
    return {
        "family": ["DejaVu Sans", FontProperties(fname=path).get_name()],
        "parse_math": False,
        "usetex": False,
    }


def new_figure(width: float, height: float) -> Any:
    require_matplotlib()
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained")


def shortened(label: Any) -> str:
    text = visible(str(label))
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
