import numpy as np
import pytest

import gsp_jax as gsp
from tests.support import close


def test_spectrum():
    assert gsp.plot.spectrum([0, 1, 3]).lines[0].get_xydata().tolist() == [[0, 0], [1, 1], [2, 3]]
    assert gsp.plot.spectrum([0, 3], [2, -1]).lines[0].get_xydata().tolist() == [[0, 2], [3, -1]]
    ax = gsp.plot.spectrum([0, 3], [3 + 4j, -1])
    assert (ax.lines[0].get_ydata().tolist(), ax.get_ylabel()) == ([5, 1], "|coefficient|")


def test_response_of_a_kernel_a_list_and_a_bank():
    x, y = gsp.plot.response(gsp.kernels.heat(2), 4, eigenvalues=[0, 1]).lines[0].get_data()
    assert (x[0], x[-1]) == (0, 4)
    close(y, np.exp(-2 * x), 1e-6)
    assert len(gsp.plot.response([gsp.kernels.heat(1), lambda x: 1], 4).lines) == 2
    bank = gsp.plot.response(lambda x: np.arange(3)[:, None] * x, 4)
    assert [line.get_ydata()[-1] for line in bank.lines] == [0, 4, 8]


def test_labels_stay_text_and_add_up_over_calls():
    labels = [r"$\nonsense$", "_low"]
    ax = gsp.plot.response(gsp.kernels.heat(1), 2, labels=labels[0])
    gsp.plot.response(gsp.kernels.heat(2), 2, labels=labels[1:], ax=ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == labels


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gsp.plot.spectrum(np.eye(3)), "fourier_basis"),
        (lambda: gsp.plot.spectrum([0, 1], [1, 2, 3]), "2 eigenvalues"),
        (lambda: gsp.plot.response(gsp.kernels.heat(1), -1), "positive"),
        (lambda: gsp.plot.response(gsp.kernels.heat(1), 2, labels=["a", "b"]), "2 labels for 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
