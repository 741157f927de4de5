import matplotlib.pyplot as plt
import pytest


@pytest.fixture(autouse=True)
def _draw_and_close():
    """Render what a test made, since Matplotlib finds most faults only then."""
    plt.switch_backend("agg")
    yield
    try:
        for number in plt.get_fignums():
            plt.figure(number).canvas.draw()
    finally:
        plt.close("all")
