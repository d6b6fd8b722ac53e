"""Loops on sequences of codes: code points, bytes or numbered tokens, as int32."""
