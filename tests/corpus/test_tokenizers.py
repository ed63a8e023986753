import io
import re
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import csg
from csg.corpus import decoding, reader

SPACES = [chr(code) for code in range(sys.maxunicode + 1) if chr(code).isspace()]
LETTERS = st.characters(exclude_categories=["Cs"], exclude_characters="\0\xad\u200c\u200d\u2060", max_codepoint=0x2FFF)
TEXTS = st.lists(st.sampled_from([*SPACES, "\r\n", "a", "abcdefgh", "😀", "e\u0301"]) | LETTERS, max_size=60).map(
    "".join
)


def read(source, **options):
    return list(csg.Corpus(source, **options).sentences())


def split(text):
    lines = re.split("[\r\n]", unicodedata.normalize("NFC", text))
    return [line.split() for line in lines if line.split()]


@given(TEXTS, st.integers(1, 40), st.sampled_from(["utf-8", "utf-16"]), st.sampled_from(["whitespace", str.split]))
def test_whitespace_is_str_split_across_block_edges(monkeypatch, text, block, encoding, tokenizer):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", block)
    assert read(io.BytesIO(text.encode(encoding)), encoding=encoding, tokenizer=tokenizer) == split(text)


@given(TEXTS.filter(lambda text: len(text) > 20), st.integers(2, 5))
def test_whitespace_is_str_split_across_thread_edges(text, threads):
    text = (text + " ") * 2000
    assert read(io.BytesIO(text.encode()), threads=threads) == split(text)


@given(st.lists(st.lists(st.text() | st.integers(0, 2**63 - 1) | st.just("\ud800"), min_size=1), max_size=5))
def test_tokens_in_lists_are_kept_exactly(rows):
    assert read(rows) == rows


def test_words_drops_punctuation_in_any_script():
    line = "“Don’t—stop!” naïve, new_york ३ हिन्दी। (Привет) ❤️ 3.5"
    expected = ["don", "t", "stop", "naïve", "new_york", "३", "हिन्दी", "привет", "3", "5"]
    assert read([line], tokenizer="words", lowercase=True) == [expected]


def test_chinese_is_segmented_or_refused(tmp_path):
    path = tmp_path / "zh.txt"
    path.write_text("我们喜欢自然语言，也喜欢北京。\n" * 3, "utf-8")
    assert read(path, tokenizer="chinese")[0] == ["我们", "喜欢", "自然语言", "也", "喜欢", "北京"]
    with pytest.raises(ValueError, match=r'zh.txt.*tokenizer="chinese"'):
        read(path)
    with pytest.raises(ValueError, match='tokenizer="chinese"'):
        read(["我们喜欢自然语言" * 10_000])
    assert read(["我们 喜欢 自然语言"]) == [["我们", "喜欢", "自然语言"]]


def test_baskets(tmp_path):
    path = tmp_path / "baskets.CSV"
    path.write_bytes(
        '\ufeffwhole milk; "nuts; salted" ;;\r\n12" pizza;whole\xa0milk \r\n'.replace('" ;', '";').encode()
    )
    assert read(path, separator=";") == [["whole milk", "nuts; salted"], ['12" pizza', "whole milk"]]
    with pytest.raises(ValueError, match="separator="):
        read(path)
    with open(path) as stream, pytest.raises(ValueError, match="separator="):
        read(stream)
    assert read(["A AND b"], separator=" AND ", lowercase=True) == [["a", "b"]]
    path.write_text('a,b\n"c,d\n')
    with pytest.raises(ValueError, match=r"line 2: .*close each quote"):
        read(path, separator=",")


def test_a_callable_must_return_tokens():
    assert read(["a-b", "c"], tokenizer=lambda line: iter(line.split("-"))) == [["a", "b"], ["c"]]
    with pytest.raises(ValueError, match="row 0: expected a sequence of tokens"):
        read(["a b"], tokenizer=str.upper)


def test_limits(tmp_path, monkeypatch):
    path = tmp_path / "long.txt"
    for length, message in [(70_000, "line 2: a token of 70,000 bytes"), (7_000_000, "line 2: past the limit")]:
        path.write_text("a b\n" + "x" * length)
        with pytest.raises(ValueError, match=message):
            read(path)
    monkeypatch.setattr(reader, "MAX_DISTINCT", 3)
    with pytest.raises(ValueError, match=r"row 1: .*3 distinct"):
        read([["a", "b"], ["c", "d"]])


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("Thai", "วันนี้ อากาศ ดี มาก เรา จึง ออก ไป เดินเล่น"),
        ("Lao", "ມື້ນີ້ ອາກາດ ດີ ຫຼາຍ ພວກເຮົາ ໄປ ຍ່າງ ຫຼິ້ນ"),
        ("Khmer", "ថ្ងៃនេះ អាកាសធាតុ ល្អ ណាស់ យើង ទៅ ដើរលេង"),
        ("Burmese", "ဒီနေ့ ရာသီဥတု ကောင်း လို့ လမ်းလျှောက် ထွက် ကြ တယ်"),
        ("Japanese", "今日 は 天気 が 良い ので 公園 へ 行き まし た"),
    ],
)
@pytest.mark.parametrize("tokenizer", ["whitespace", "words"])
def test_other_scripts_without_spaces_get_their_own_advice(language, words, tokenizer):
    with pytest.raises(ValueError, match=f"this {language} text has no spaces.*a function") as error:
        read([words.replace(" ", "")] * 9, tokenizer=tokenizer)
    assert '"chinese"' not in str(error.value)
    assert read([words], tokenizer=tokenizer) == read([words.replace(" ", "\u200b")], tokenizer="words") == split(words)


@pytest.mark.parametrize("tokenizer", ["whitespace", "words", str.split])
def test_invisible_characters_and_the_dotted_i_leave_one_word(tokenizer):
    line = "İzmir I\u0307ZMİR iz\xadmir iz\u200cmir iz\u200d\u2060mir iz\ufeffmir"
    assert read([line], tokenizer=tokenizer, lowercase=True) == [["izmir"] * 6]
    assert read([["İzmir"]], lowercase=True) == [["izmir"]]
    shaped = "ශ්\u200dරී می\u200cروم"
    assert read([shaped], tokenizer=tokenizer) == [shaped.split()]


def test_joined_emoji_stay_whole_or_go_whole():
    assert read(["a 👩\u200d🚀"]) == [["a", "👩\u200d🚀"]]
    assert read(["a 👩\u200d🚀"], tokenizer="words") == [["a"]]
