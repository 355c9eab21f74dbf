"""Run the doctests of a notebook's own functions and classes, and measure their strength.

No model is involved, and nothing here knows IPython. `audit.audit` is the way in.
"""
