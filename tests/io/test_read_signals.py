import numpy as np
import pytest

from gsp_jax.io import read_signals

CLEAN = "node,heat,rain\nb,1.5,2\nNA,3,4\n007,5,6\n"


@pytest.fixture
def read(tmp_path):
    def read(content, nodes=("007", "NA", "b"), **options):
        (tmp_path / "signals.csv").write_bytes(content.encode())
        return read_signals(tmp_path / "signals.csv", nodes, **options).tolist()

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.partition("\n")[2],
        "\ufeffWeather,,\n\n" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "  "),
        CLEAN.replace("node,heat,rain", ",0,1"),
        CLEAN.replace("node,heat,rain", "station,2020,2021"),
        CLEAN.replace("\n", ",\n,,,\n"),
        ",heat,Name,rain\n0,1.5,b,2\n1,3,NA,4\n2,5,007,6\n",
    ],
)
def test_rows_follow_the_nodes(content, read):
    assert read(content) == [[5, 6], [3, 4], [1.5, 2]]


def test_a_row_number_is_not_taken_for_the_label(read):
    assert read(",node,value\n0,1,10\n1,0,20\n", np.arange(2)) == [[20], [10]]
    assert read(",station,value\n0,1,10\n1,0,20\n", np.arange(2), node_column="station") == [[20], [10]]


def test_columns(read):
    assert read(CLEAN, columns="Rain") == [6, 4, 2]
    assert read(CLEAN, columns=["rain", 1]) == [[6, 5], [4, 3], [2, 1.5]]


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        ("id,x\n1,5\n", "no row for node '2'.*fill=", {"fill": 0}, [[5], [0]]),
        ("id,x\n1,5\n2,NA\n", "Line 3 has 'NA'.*fill=", {"fill": np.nan}, [[5], [np.nan]]),
        ("id,x\n1,5\n2,6\nTotal,11\n", "Line 4.*ignore_unknown=", {"ignore_unknown": True}, [[5], [6]]),
        ("id,x,note\n1,5,ok\n2,6,ok\n", "Line 2 has 'ok'.*columns=", {"columns": ["x"]}, [[5], [6]]),
        (",station,x\n1,2,6\n2,1,5\n", "node_column=", {"node_column": "station"}, [[5], [6]]),
        ("x,station\n5,1\n6,2\n", "Line 2.*node_column=", {"node_column": "station"}, [[5], [6]]),
    ],
)
def test_a_mismatch_names_the_option_that_settles_it(content, message, options, expected, read):
    with pytest.raises(ValueError, match=message):
        read(content, [1, 2])
    np.testing.assert_array_equal(read(content, [1, 2], **options), expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [("1,5\n2,6\n1,7\n", "Line 3 is a second row"), ("1,5\n2,six\n", "Line 2"), ("id,x\n8,5\n", "label '8'")],
)
def test_no_option_hides_a_fault(content, message, read):
    with pytest.raises(ValueError, match=message):
        read(content, [1, 2], fill=0, ignore_unknown=True)


@pytest.mark.parametrize(
    "content",
    [
        "node\ttemp\tpop\na\t1,5\t1.234\nb\t2,25\t12.500\n",
        'node,temp,pop\na,"1,5",1.234\nb,"2,25",12.500\n',
        "node area pop\na 1.234.567 1.234\nb 2 12.500\n",
    ],
)
def test_other_columns_put_a_decimal_point_in_doubt(content, read):
    for columns in ("pop", ["pop", 1]):
        with pytest.raises(ValueError, match=r"Line 2 has '1.234'.*decimal="):
            read(content, ["a", "b"], columns=columns)
    assert read(content, ["a", "b"], columns="pop", decimal=",") == [1234, 12500]


@pytest.mark.parametrize("name", ["index", "Unnamed: 0", "", "Nr"])
def test_row_numbers_under_any_name(name, read):
    content = name + ",station,temp\n0,2,20\n1,0,0\n2,1,10\n"
    with pytest.raises(ValueError, match=r"Line 1.*'station'.*node_column="):
        read(content, [0, 1, 2], columns="temp")
    assert read(content, [0, 1, 2], columns="temp", node_column="station") == [0, 10, 20]


def test_row_numbers_are_not_a_signal(read):
    assert read("index,node,temp\n0,1,10\n1,0,20\n", [0, 1]) == [[20], [10]]
    assert read("index,temp\n0,1\n1,0\n", [0, 1]) == [[1], [0]]


@pytest.mark.parametrize("top", ["Alce,3", "Alce,NA", "Alice,three"])
def test_a_mistyped_first_row_is_not_a_header(top, read):
    with pytest.raises(ValueError, match=r"Line 1.*mistyped.*node_column="):
        read(top + "\nBob,4\n", ["Alice", "Bob"], fill=0)
    assert read("town,2020\nBob,4\n", ["Alice", "Bob"], fill=0, node_column="town") == [[0], [4]]
