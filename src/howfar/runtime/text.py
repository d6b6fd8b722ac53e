"""Users' text, made safe to show."""


def visible(text: str) -> str:
    """With escapes such as `\\x1b` for the characters that a terminal or a picture might obey."""
    return "".join(c if c.isprintable() or c in "\u00a0\u3000" else ascii(c)[1:-1] for c in text)
