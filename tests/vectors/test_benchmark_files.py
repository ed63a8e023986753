import pytest

from csg.vectors.benchmark_files import holds_analogies, read_pairs

PAIRS = [(("cat", "dog"), 8.5), (("1", "tree"), 1.25), (("bird", "new"), 5.0)]
FORMS = {
    "tabs": ("# a comment", "{a}\t{b}\t{s}"),
    "spaces": ("Word 1 Word 2 Human", "{a}  {b} {s}"),
    "SimLex": ("word1\tword2\tPOS\tSimLex999\tconc(w1)\tSD(SimLex)", "{a}\t{b}\tN\t{s}\t4.1\t0.4"),
    "rating last": ("word1,word2,SD,conc,score", "{a},{b},0.4,4.1,{s}"),
    "each judge": ("Word 1,Word 2,Human (mean),1,2", "{a},{b},{s},9,7"),
    "no header": ("", "{a}\t{b}\tV\t{s}\tSYNONYMS"),
    "index": (",word1,word2,similarity", "3,{a},{b},{s}"),
    "counts and spreads": ("#\tword1\tword2\tnum_ratings\tsim_sd\tsim_mean", "1\t{a}\t{b}\t9\t0.5\t{s}"),
    "row names": ("word1\tword2\tsd\tscore", "7\t{a}\t{b}\t0.5\t{s}"),
    "relation first": ("score,relation,left,right,sd", "{s},syn,{a},{b},0.5"),
    "rating first": ("", "{s} {a} {b}"),
    "semicolons": ("\ufeffsep=;\nTable 1;;\n;;\nWord 1;Word 2;Human (mean)", "{a};{b};{comma};;"),
    "quotes": ('"# a, b"\n"w1","w2","score"', '"{a}", "{b}","{comma}"'),
}


def saved(tmp_path, header, row):
    rows = [row.format(a=a, b=b, s=s, comma=str(s).replace(".", ",")) for (a, b), s in PAIRS]
    (tmp_path / "pairs").write_text("\r\n".join([header, *rows]), "utf-8")
    return tmp_path / "pairs"


@pytest.mark.parametrize("form", FORMS)
def test_pairs_as_published_and_as_spreadsheets_save_them(tmp_path, form):
    path = saved(tmp_path, *FORMS[form])
    assert read_pairs(path) == PAIRS
    assert not holds_analogies(path)


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("", "{a},{b},{comma}", "decimal commas"),
        ("a,b,c,d", "{a},{b},{s},1.5", "among 'a', 'b', 'c', 'd'"),
        ("a b 1\nc d x", "{a} {b} {s}", "line 2"),
        ("w1,w2,score\nc,d,n/a", "{a},{b},{s}", "line 2"),
        ("word1,word2,similarity,relatedness", "{a},{b},{s},1.5", "cannot tell"),
        ("<!DOCTYPE html>", "", "HTML"),
    ],
)
def test_what_is_unclear_is_named(tmp_path, header, row, message):
    with pytest.raises(ValueError, match=message):
        read_pairs(saved(tmp_path, header, row))
