import csv
import gzip
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import csg
from csg.corpus import decoding
from csg.corpus.tables import cells, header

TEXTS = ['the cat , it said " no " ; and sat', "a dog ran\r\nto the\tgate", None, "the café sang in a tree", ""] * 30
TOKENS = [text.split() for text in TEXTS if text]
WRITERS = {
    "a.csv": lambda frame, path: frame.to_csv(path),
    "excel.csv": lambda frame, path: frame.to_csv(
        path, sep=";", index=False, encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "quoted.csv.gz": lambda frame, path: frame.to_csv(path, index=False, quoting=csv.QUOTE_ALL),
    "a.tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "no_suffix": lambda frame, path: frame.to_csv(path, index=False),
    "a.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "a.json.xz": lambda frame, path: frame.to_json(path, orient="records", lines=True, force_ascii=False),
    "python.jsonl": lambda frame, path: path.write_text("\n\n".join(map(json.dumps, frame.to_dict("records")))),
    "a.parquet": lambda frame, path: frame.to_parquet(path, row_group_size=7),
    "a.parquet.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.to_parquet())),
}
every_table = pytest.mark.parametrize("name", WRITERS)


def read(source, **options):
    return list(csg.Corpus(source, **options).sentences())


def table(tmp_path, name, column="text", values=TEXTS):
    WRITERS[name](pd.DataFrame({"id": range(len(values)), column: values, "label": "good"}), tmp_path / name)
    return tmp_path / name


def saved(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    return tmp_path / name


@every_table
def test_a_column_called_text_needs_no_option(tmp_path, name):
    path = table(tmp_path, name)
    with open(path, "rb") as stream:
        assert read(path) == read(tmp_path) == read(stream) == TOKENS
    assert [row for part in range(3) for row in read(path, share=(part, 3))].count(TOKENS[0]) == 30


@every_table
def test_another_column_must_be_named(tmp_path, name):
    path = table(tmp_path, name, "Review")
    assert read(path, column="review") == TOKENS
    for options in ({}, {"column": "body"}, {"tokenizer": "words"}, {"tokenizer": str.split}, {"separator": ","}):
        with pytest.raises(ValueError, match=r"'id', 'Review', 'label'.*column=") as error:
            read(path, **options)
        assert "separator=" in str(error.value) or options or ".csv" not in name


@every_table
@pytest.mark.parametrize("lists", [[["new york", "it's"], [], None, ['a "b"', "é\\😀"]], [[1, -5], None, [10**12]]])
def test_cells_that_hold_token_lists(tmp_path, name, lists):
    assert read(table(tmp_path, name, values=lists), column="text") == [row for row in lists if row]


@given(
    rows=st.lists(st.lists(st.text('ab ,;\t"\n', max_size=8), max_size=3), max_size=8),
    delimiter=st.sampled_from(",;"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    block=st.integers(1, 60),
    column=st.integers(0, 2),
)
def test_any_csv_reads_as_the_csv_module_wrote_it(monkeypatch, rows, delimiter, quoting, block, column):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", block)
    monkeypatch.setattr(header, "SAMPLE", 40)
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows([["x", "y", "z"], *rows])
    (stream := io.BytesIO(text.getvalue().encode())).name = "a.csv"
    expected = [row[column].split() for row in rows if len(row) > column]
    assert read(stream, column="xyz"[column]) == list(filter(None, expected))


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("a.csv", "Reviews, 2026\nText,,\n\nid,Text,label\n1,a b,x\n2\n3,c d\n,,\n", {}),
        ("a.csv", "sep=;\nid;text\n1;a b\nid;text\n2;c d;;\n", {}),
        ("a.csv", 'id, text\n1, "a b" \n2, c d', {}),
        ("a.csv", "text\na b\nc d", {}),
        ("a.csv", "1,a b\n2,c d", {"column": 1}),
        ("a.tsv", "ham\ta b\nspam\tc d", {"column": "1"}),
        ("a.csv", 'id,items\n1,"a,b"\n2,"c, d"', {"column": "items", "separator": ","}),
        ("a.csv", 'id,text\n1,"[""a"", ""b""]"\n2,[\'c\' \'d\']', {}),
        ("a.tsv", "a\tb\nc\td", {}),
        ("a.txt", "a b\nc d", {"column": "review"}),
        ("a.jsonl", '["a", "b"]\n["c", "d"]', {}),
        ("a.jsonl", '# exported\n{"text": "a b"}\n{"text": "c d"}', {}),
        ("a.csv", "Report,Generated,2026-01-01\nid,text,label\n1,a b,x\n2,NA,x\n3,c d,x", {}),
        ("a.tsv", '"text"\t"label"\n"1"\t"a b"\t"x"\n"2"\t"c d"\t"x"', {}),
        ("a.csv", ",0\n0,a b\n1,c d", {"column": "0"}),
        ("a.csv", "id,text\n1,\"('a', 'b')\"\n2,\"[np.str_('c'), np.str_('d')]\"", {}),
        ("a.jsonl", '"a b"\n"c d"', {}),
        ("a.jsonl", '[1, "a b"]\n[2, "c d"]', {"column": 1}),
        ("wiki_00", '{"id": 1}\n{"text": "a b"}\n\ufeff{"text": "c\\nd"}', {}),
        ("a.jsonl", '{"text": "a b"}\n{"text": "c d"}', {"tokenizer": lambda line: json.loads(line)["text"].split()}),
        ("a.jsonl", '{"text": "a b"}\n{"text": "c d"}', {"tokenizer": str.split}),
        ("a.csv", "1,a b\n2,c d", {"tokenizer": lambda line: line.split(",")[1].split()}),
    ],
)
def test_tables_as_people_have_them(tmp_path, name, text, options):
    assert read(saved(tmp_path, name, text), **options) == [["a", "b"], ["c", "d"]]


def test_tokens_and_items_may_be_the_word_text(tmp_path):
    assert read(saved(tmp_path, "a.tsv", "the\ttext\nis\tplain"))[0] == ["the", "text"]
    assert read(saved(tmp_path, "a.csv", "pen,text\nink,old book"), separator=",")[0] == ["pen", "text"]
    assert read(saved(tmp_path, "a.txt", "text\nand, more\n")) == [["text"], ["and,", "more"]]


def test_quotes_in_tsv_that_was_never_quoted(tmp_path):
    path = saved(tmp_path, "a.tsv", 'id\ttext\n1\t"No," he said\n2\t"Open one\n3\tclosed one"\n4\t"Last one')
    assert [" ".join(row) for row in read(path)] == ['"No," he said', '"Open one', 'closed one"', '"Last one']


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", 'id,text\n1,"a\nb"\n2,"open\n3,"c"\n', "line 4: a quote opens"),
        ("a.csv", 'id,text\n1,a b\n2,"cut', "line 3: a quote opens"),
        ("a.csv", "id,text\n1,a b\n2,a, b\n", "line 3: this row has more than 2 cells"),
        ("a.csv", "id,text\n1,\"['a', 'b']\"\n2,['a' ... 'b']\n3,['a']", "row 2: .*no whole list"),
        ("a.tsv", "ham\tthis is a whole sentence\nspam\tand this is one too\n", "column's number"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b', "line 2: this is no whole JSON"),
        ("a.jsonl", '{"text": "a"}\n{"text": {"en": "b"}}', "line 2: a column must hold"),
        ("a.json", '[{"text": "a"}]', "JSON Lines"),
        ("a.json", '["this is a whole sentence", "and another"]', "JSON Lines"),
        ("a.tsv", "id\tquery\n0\tred shoes\n1\that", "no column 'text'"),
        ("a.json", '[\n {\n  "text": "a"\n }\n]', "JSON Lines"),
        ("a.parquet", "PAR1\x15 and no more", "truncated or damaged"),
    ],
)
def test_bad_tables_name_the_place(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=message):
        read(saved(tmp_path, name, text))


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_a_cell_has_a_limit(tmp_path, monkeypatch, name):
    monkeypatch.setattr(cells, "MAX_CELL", 10**5)
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 10**4)
    with pytest.raises(ValueError, match="a cell is past the limit"):
        read(table(tmp_path, name, values=["a b", "c\n" * 10**6]))


def test_a_model_remembers_its_column_and_still_reads_plain_text(tmp_path):
    path = table(tmp_path, "a.csv", "review")
    model = csg.train(path, column="review", sample=0)
    plain = saved(tmp_path, "a.txt", "".join(" ".join(row) + "\n" for row in TOKENS))
    assert model.loss(path) == model.loss(plain) == model.loss(TOKENS)


STRINGS = st.text('an "\\\n\r\t{}[],:é😀', max_size=9) | st.just("text")
VALUES = st.recursive(
    STRINGS | st.none() | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(STRINGS, inner), max_leaves=4
)


@given(
    st.lists(st.tuples(st.dictionaries(STRINGS, VALUES, max_size=2), STRINGS | st.none()), max_size=6), st.booleans()
)
def test_any_json_lines_read_as_the_json_module_wrote_them(monkeypatch, rows, ensure_ascii):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 50)
    monkeypatch.setattr(header, "SAMPLE", 10)
    records = [{"text": "x" * 50}, *(others | {"text": text, "z": others} for others, text in rows)]
    data = "\n".join(json.dumps(record, ensure_ascii=ensure_ascii) for record in records).encode()
    assert read(io.BytesIO(data)) == list(filter(None, [(record["text"] or "").split() for record in records]))


@pytest.mark.parametrize(
    ("name", "text", "separator"),
    [
        ("a.tsv", "read\tthis\ttext\nwe\tlove\tnew york\nthe\tcat\tsat", None),
        ("a.txt", "Yes, sir\nWell, the cat sat on the mat\nNo, the dog sat on the log", None),
        ("a.txt", '{ "a" : 1 } is an object\n[1 2] are numbers', None),
        ("a.txt", "[2020 10 11] hello there\n[2020 10 12] and again", None),
        ("a.csv", "Banana,Limes\nOrganic Large Brown Eggs,Sparkling Water with Lime", ","),
    ],
)
def test_lines_that_only_resemble_a_table_are_read_whole(tmp_path, name, text, separator):
    assert read(saved(tmp_path, name, text), separator=separator) == [
        line.split(separator) for line in text.split("\n")
    ]


def test_no_row_is_lost_without_a_header(tmp_path):
    texts = ["Great", "the cat sat on the mat", "Great", "the dog sat on the log"]
    assert len(read(saved(tmp_path, "a.csv", "".join(f"pos,{text}\n" for text in texts)), column=1)) == 4
    pd.Series(texts[1:] * 9).to_csv(tmp_path / "a.csv")
    assert len(read(tmp_path / "a.csv", column=1)) == 27


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.tsv", "\t")])
def test_quotes_behind_backslashes(tmp_path, name, delimiter):
    path = saved(tmp_path, name, 'id|text\n1|"he said \\"hi\\" \\\\"\n'.replace("|", delimiter))
    assert read(path) == [["he", "said", '"hi"', "\\"]]


def test_a_readme_beside_tables_is_left_out(tmp_path):
    saved(tmp_path, "README.md", "license: mit")
    assert read(tmp_path) == [["license:", "mit"]]
    table(tmp_path, "a.parquet")
    assert read(tmp_path) == TOKENS
