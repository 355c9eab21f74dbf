"""A trial's matplotlib backend, which has no screen."""

from matplotlib.backends.backend_agg import FigureCanvasAgg as FigureCanvas

__all__ = ["FigureCanvas", "show"]


def show(*figures: object, **options: object) -> None:
    """Like a notebook's, and unlike Agg's, it takes ``plt.show(figure)``."""
