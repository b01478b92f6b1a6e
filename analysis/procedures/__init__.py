"""A module or a package for each key of `registry`.

Beside them, `model`, `building`, `grouped`, `describing`, `roc` and `curves` hold what several procedures share.
"""
