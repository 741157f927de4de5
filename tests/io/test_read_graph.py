import gzip
import io
import zipfile

import jax
import numpy as np
import pytest
import scipy.io
import scipy.sparse

from gsp_jax.io import bulk, read_graph

CLEAN = "source,target,weight\nNA,Zoë,0.5\nZoë,New York,2\nNew York,NA,1250.25\n"
TRIANGLE = {("NA", "Zoë"): 0.5, ("New York", "Zoë"): 2, ("NA", "New York"): 1250.25}
MARKET = "%%MatrixMarket matrix coordinate "


@pytest.fixture
def read(tmp_path):
    def read(content, name="graph.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_graph(tmp_path / name, **options)

    return read


def edges(graph):
    matrix, labels = graph.adjacency.to_scipy().tocoo(), graph.nodes.tolist()
    entries = zip(matrix.row, matrix.col, matrix.data, strict=True)
    return {(labels[i], labels[j]): w for i, j, w in entries if graph.adjacency.directed or i <= j}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").strip(),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace("1250.25", '"1,250.25"'),
        CLEAN.replace(",", ";").replace("1250.25", "1.250,25").replace("0.5", "0,5"),
        CLEAN.replace("0.5", '"0,5"').replace("1250.25", '"1250,25"'),
        CLEAN.replace(",", " ").replace("New York", '"New York"'),
        CLEAN.replace("source,target,weight", " From , TO , Weight"),
        CLEAN.replace("source,target", "city_a,city_b"),
        CLEAN.replace("\n", ",\n,,,\n \n"),
        CLEAN.replace("\n", "\n# a note\n"),
        CLEAN.replace("ë", "e\u0308", 1),
        CLEAN.partition("\n")[2],
        "# " + CLEAN,
        "Flights, 2024,\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        ",weight,target,source,note\n0,0.5,Zoë,NA,\n1,2,New York,Zoë,late\n2,1250.25,NA,New York,\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_graph(content, read):
    assert edges(read(content)) == TRIANGLE


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        ("one,two\na,b\n", "Line 1.*header=", {"header": True}, {("a", "b"): 1}),
        ("a,b\nc,d\n", "Line 1.*header=", {"header": False}, {("a", "b"): 1, ("c", "d"): 1}),
        ("0,1\na,b\n", "Line 1.*header=", {"header": True}, {("a", "b"): 1}),
        ("Survey 2024\n1 2\n", "Line 1.*header=", {"skip_rows": 1}, {(1, 2): 1}),
        ("Roads, 2024\nfrom,to\na,b\n", "Line 2.*skip_rows=1", {"skip_rows": 1}, {("a", "b"): 1}),
        ("a;b;1,250\n", "Line 1.*decimal=", {"decimal": ","}, {("a", "b"): 1.25}),
        ("a;b;1.250\n", "Line 1.*decimal=", {"decimal": ","}, {("a", "b"): 1250}),
        ("a b 0,5\n", "sep=", {"sep": " "}, {("a", "b"): 0.5}),
        ("from,to,year\na,b,2020\n", "'year'.*weight=", {"weight": False}, {("a", "b"): 1}),
        ("from,to,km\na,b,3\n", "'km'.*weight=", {"weight": "KM"}, {("a", "b"): 3}),
        ("id,one,two\n0,5,6\n", "columns=", {"columns": ["one", "two"]}, {(5, 6): 1}),
        ("1 2 3 4\n", "columns=", {"columns": [0, 1], "weight": 3}, {(1, 2): 4}),
        ("from,to\n#jax,#ml\n", "Line 2.*comments=", {"comments": False}, {("#jax", "#ml"): 1}),
        ("1 2\n#2 3\n", "Line 2.*comments=", {"comments": True}, {(1, 2): 1}),
        (
            "a,b,1\nb,a,2\n",
            r"Line 1.*\(a, b\).*directed=",
            {"directed": True},
            {("a", "b"): 1, ("b", "a"): 2},
        ),
        (CLEAN.encode("cp1252"), "Line 2.*encoding=", {"encoding": "cp1252"}, TRIANGLE),
        (CLEAN.encode("utf-16"), "encoding=", {"encoding": "utf-16"}, TRIANGLE),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(content, message, options, expected, read):
    with pytest.raises(ValueError, match=f"graph.csv: .*{message}"):
        read(content)
    assert edges(read(content, **options)) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no edges"),
        ("source,target\n", "no edges"),
        ("source,target,weight\na,b,0,5\n", "Line 2 has 4 cells"),
        ("1 2\n" * 300 + "\n1 2 3\n", "Line 302 has 3 cells"),
        ("1 2\n" * 300 + "# note\n\n3\n", "Line 303 has nothing"),
        ("a,b,1\n\n,,\nb,c,\n", "Line 4 has ''"),
        ("a,b,1\nb,c,inf\n", "Line 2 has 'inf'"),
        ('from,to\n"a,b\nc",d\n', "Line 2 has 'a,b"),
        ('from,to\na,b\n"c,d\n', "Line 3 opens a quote"),
        ("from,to\na,b\nfrom,to\n", "Line 3 repeats the header"),
        ("from,to\n(id),(id)\n1,2\n", "Line 2.*second header"),
        ("from,to\n1.23457E+15,2\n", "Line 2.*ids in full"),
    ],
)
def test_a_broken_file_names_the_line(content, message, read):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "nodes"),
    [
        ("id_1,id_2\n10,9\n", [9, 10]),
        (f"{2**53 + 1} {2**53}\n-1 0\n", [-1, 0, 2**53, 2**53 + 1]),
        (f"1 {2**64 - 1}\n1 {2**64 - 2}\n", [1, 2**64 - 2, 2**64 - 1]),
        ("1,2.0\n2,3.0\n", [1, 2, 3]),
        ("1 7\n" * 40_000 + "007 +7\n", ["+7", "007", "1", "7"]),
        (
            "from to\n" + "a b\n" * 300 + f"{'é' * 20}1 {'é' * 20}2\n",
            ["a", "b", "é" * 20 + "1", "é" * 20 + "2"],
        ),
        ("1.1,1.10\n", ["1.1", "1.10"]),
        ("from,to\nTrue,null\nFalse,C#\n", ["C#", "False", "True", "null"]),
    ],
    ids=range(8),
)
def test_labels_keep_their_identity(content, nodes, read):
    assert read(content).nodes.tolist() == nodes


def test_labels_that_share_a_hash_stay_apart(read, monkeypatch):
    monkeypatch.setattr(bulk, "_hash", lambda cells: np.zeros(len(cells), np.uint64))
    assert edges(read(CLEAN)) == TRIANGLE


def test_direction_and_repeats(read):
    assert edges(read("1 2\n2 1\n2 3\n2 3\n")) == {(1, 2): 1, (2, 3): 2}
    assert edges(read("# Directed graph\n2 1\n")) == {(2, 1): 1}
    assert edges(read("Source,Target,Type,Id\n2,1,Directed,0\n")) == {(2, 1): 1}
    assert edges(read("# Directed graph\n2 1\n", directed=False)) == {(1, 2): 1}


def test_nodes_gives_the_order_and_isolated_nodes(read):
    assert read("0 2\n", nodes=[2, 1, 0]).adjacency.to_scipy().sum(axis=1).tolist() == [1, 0, 1]
    with pytest.raises(ValueError, match="Line 2 has a label that is not in nodes="):
        read("0 2\n0 3\n", nodes=range(3))


def test_compression_and_formats(read):
    assert edges(read(gzip.compress(CLEAN.encode()), "graph.CSV.gz")) == TRIANGLE
    with pytest.raises(ValueError, match="decompressed"):
        read(gzip.compress(CLEAN.encode())[:-9], "graph.csv.gz")
    with pytest.raises(ValueError, match="Save a spreadsheet as CSV"):
        read(b"PK", "graph.xlsx")
    with pytest.raises(ValueError, match="nodes= does not apply"):
        read("", "graph.mtx", nodes=[0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("real general\n2 2 1\n1 2 0,5\n", "Line 3, '1 2 0,5'"),
        ("real general\n2 2 1\n1 2 0.5D3\n", "Line 3"),
        ("integer general\n2 2 1\n1 2 1.5\n", "Line 3"),
        ("pattern general\n2 2 1\n1 2 3\n", "Line 3"),
        ("real general\n2 2 2\n1 2 1\n", "Truncated"),
        ("real general\n2 2 1\n1 3 1\n", "out of bounds"),
        ("real symmetric\n2 2 2\n1 2 1\n2 1 1\n", "both ways"),
        ("real general\n2 3 0\n", "square"),
        ("real general\n400000000 400000000 0\n", "max_nodes="),
        ("real general\n2 2 400000000\n", "cut short"),
    ],
)
def test_matrix_market_faults(content, message, read):
    with pytest.raises(ValueError, match=message):
        read(MARKET + content, "graph.mtx")


def test_matrix_market_from_windows(read):
    content = f"\ufeff{MARKET}real general\r\n% Zoë\r\n\r\n2 2 1\r\n1\t2  5e-1"
    assert edges(read(content, "graph.mtx")) == {(0, 1): 0.5}


@pytest.mark.parametrize(
    ("change", "message"),
    [({"shape": [10**12] * 2}, "max_nodes="), ({"indices": [5]}, "indices"), ({"format": None}, "save_npz")],
)
def test_npz_faults(change, message, read):
    arrays = {"format": "csc", "shape": [2, 2], "data": [1.0], "indices": [1], "indptr": [0, 1, 1]} | change
    np.savez(buffer := io.BytesIO(), **{name: array for name, array in arrays.items() if array is not None})
    with pytest.raises(ValueError, match=message):
        read(buffer.getvalue(), "graph.npz")


def test_an_npz_array_cannot_declare_more_than_it_holds(read):
    np.savez(buffer := io.BytesIO(), format="csr", shape=[2, 2])
    with zipfile.ZipFile(buffer, "a") as archive, archive.open("data.npy", "w") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (2**50,)}
        )
    with pytest.raises(ValueError, match="cut short"):
        read(buffer.getvalue(), "graph.npz")


def test_graphml_defaults_and_untyped_weights(read):
    key = '<key id="d" for="edge" attr.name="Weight"><default>3</default></key>'
    graph = """<graph edgedefault="directed"><node id="b"/><node id="a"/><edge source="b" target="a"/>
        <edge source="a" target="b"><data key="d">0.5</data></edge></graph>"""
    document = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}</graphml>'.format
    assert edges(read(document(key + graph), "g.graphml")) == {("b", "a"): 3, ("a", "b"): 0.5}
    with pytest.raises(ValueError, match="several graphs"):
        read(document(key + graph + graph), "g.graphml")
    with pytest.raises(ValueError, match="line 1"):
        read("<graphml><graph", "g.graphml")


def test_gml_without_labels(read):
    content = "graph [ node [ id 1 ] node [ id 5 ] edge [ source 1 target 5 {} 4 ] ]".format
    assert edges(read(content("value"), "g.gml")) == {(1, 5): 4}
    assert edges(read(content("km"), "g.gml", weight="km")) == {(1, 5): 4}
    with pytest.raises(ValueError, match="weight='km'"):
        read(content("km"), "g.gml")


def test_published_files(data_root):
    for name, directed in [("karate.mtx", False), ("west0067.mtx", True)]:
        A = read_graph(path := data_root / "formats" / name).adjacency
        assert A.directed == directed
        np.testing.assert_allclose(
            A.to_scipy().toarray(), scipy.io.mmread(path, spmatrix=False).toarray(), 1e-6
        )
    A, nodes = read_graph(data_root / "formats" / "ca-GrQc.txt")
    matrix = A.to_scipy()
    assert (len(nodes), A.directed, matrix.trace(), scipy.sparse.triu(matrix, 1).sum()) == (
        5242,
        False,
        12,
        14484,
    )


@pytest.mark.parametrize(
    "top", ["Road network 2020", "road network 2", "x y 2020", "i j 0", "gene_a gene_b 0", "a network 2020"]
)
def test_a_heading_that_ends_in_a_number_is_not_an_edge(top, read):
    with pytest.raises(ValueError, match=r"Line 1.*header=.*skip_rows=1"):
        read(content := top + "\na b 0.5\nb c 1.5\n")
    assert edges(read(content, skip_rows=1)) == {("a", "b"): 0.5, ("b", "c"): 1.5}


def test_the_header_of_a_stacked_pandas_frame(read):
    assert edges(read("level_0,level_1,0\na,b,0.5\n")) == {("a", "b"): 0.5}
    assert edges(read("level_0,level_1,0\n1,2,0.5\n")) == {(1, 2): 0.5}


@pytest.mark.parametrize(
    "content",
    [
        "0 1 0.5\n2 3 1\n",
        "a b 1\nc d 2\nd e 1\n",
        "Alice Bob 3\nCarol Dan 0.5\n",
        "a b 1\n",
        "a b 0\nb c 1\n",
    ],
)
def test_an_ordinary_first_edge_needs_no_option(content, read):
    assert edges(read(content)) == edges(read(content, header=False))


def test_the_sides_of_a_bipartite_list_stay_apart(read):
    with pytest.raises(ValueError, match=r"Line 1.*bipartite=True"):
        read(content := "% bip unweighted\n% 2 2 2\n1 1\n2 1\n")
    assert edges(read(content, bipartite=True)) == {("source:1", "target:1"): 1, ("source:2", "target:1"): 1}
    assert edges(read(content, bipartite=False)) == {(1, 1): 1, (1, 2): 1}
    assert edges(read("% bip unweighted\n1 3\n2 3\n")) == {(1, 3): 1, (2, 3): 1}


@pytest.mark.parametrize("row", ["#c,b,2", "#c,b,2,"])
def test_a_row_without_its_last_cell_is_not_a_comment(row, read):
    with pytest.raises(ValueError, match=r"Line 3.*comments="):
        read(content := f"source,target,weight,note\na,b,1,x\n{row}\nb,d,1,y\n")
    assert edges(read(content, comments=False)) == {("a", "b"): 1, ("#c", "b"): 2, ("b", "d"): 1}


@pytest.mark.parametrize(
    ("content", "name", "place"),
    [
        ("a,b,1\nb,c,1e-60\n", "g.csv", "Line 2"),
        (MARKET + "real general\n2 2 1\n1 2 1e-60\n", "g.mtx", r"Entry \(0, 1\)"),
        ("graph [ node [ id 1 ] node [ id 5 ] edge [ source 1 target 5 weight 1.0e-60 ] ]", "g.gml", "Edge"),
    ],
)
def test_a_weight_is_not_rounded_to_zero(content, name, place, read):
    with jax.enable_x64(False), pytest.raises(ValueError, match=f"{place}.*0 in float32.*JAX_ENABLE_X64"):
        read(content, name)
    with jax.enable_x64(True):
        assert min(edges(read(content, name)).values()) == 1e-60


def test_a_row_with_cells_to_spare_is_not_a_comment(read):
    with pytest.raises(ValueError, match=r"Line 3.*comments="):
        read("source,target\na,b\n#c,b,,\nb,d\n")
