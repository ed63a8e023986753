"""Noticing text in a script that is written without spaces."""

import re
from collections import Counter

# Each script's letters, and the mean number in a token past which the tokens are clauses. That is about twice the mean
# of segmented text. Han and kana are counted together, since Japanese mixes them.
_SCRIPTS = {
    "Chinese": ("\u3040-\u30ff\u3400-\u9fff\uff66-\uff9f\U00020000-\U000323af", 4.5),
    "Thai": ("\u0e00-\u0e7f", 10),
    "Lao": ("\u0e80-\u0eff", 10),
    "Tibetan": ("\u0f00-\u0fff", 14),
    "Burmese": ("\u1000-\u109f", 9),
    "Khmer": ("\u1780-\u17ff", 10),
}
_KANA = "[\u3040-\u30ff\uff66-\uff9f]"
_SEGMENTERS = {
    "Japanese": "fugashi or SudachiPy",
    "Thai": "PyThaiNLP",
    "Lao": "LaoNLP",
    "Tibetan": "botok",
    "Burmese": "pyidaungsu",
    "Khmer": "khmer-nltk",
}
_SAMPLE = 1024  # characters, at up to sixteen places in each block


class SpacingCheck:
    """Judges by samples of the text."""

    def __init__(self, splits_at_zero_width_spaces: bool) -> None:
        self._gap = " " if splits_at_zero_width_spaces else ""
        self._characters = self._kana = 0
        self._letters: Counter[str] = Counter()
        self._tokens: Counter[str] = Counter()

    def sample(self, text: str) -> None:
        samples = " ".join(
            text[start : start + _SAMPLE] for start in range(0, len(text), max(_SAMPLE, len(text) // 16))
        )
        self._characters += len(samples)
        if samples.isascii() or not re.search(f"[{''.join(letters for letters, _ in _SCRIPTS.values())}]", samples):
            return
        samples = samples.replace("\u200b", self._gap)
        self._kana += len(re.findall(_KANA, samples))
        for script, (letters, _) in _SCRIPTS.items():
            self._letters[script] += sum(map(len, re.findall(f"[{letters}]+", samples)))
            self._tokens[script] += len(re.findall(f"[{letters}]\\S*", samples))

    def check(self, place: str) -> None:
        for script, n_letters in self._letters.items():
            if n_letters > 0.25 * self._characters and n_letters > _SCRIPTS[script][1] * self._tokens[script]:
                language = "Japanese" if script == "Chinese" and self._kana > 0.1 * n_letters else script
                remedy = 'use tokenizer="chinese"'
                if language != "Chinese":
                    remedy = (
                        f"pass a function that splits a line as tokenizer=, from {_SEGMENTERS[language]} for example"
                    )
                raise ValueError(
                    f"{place}: this {language} text has no spaces between its words, so whole clauses would become "
                    f"tokens; {remedy} (or tokenizer=str.split if these are the tokens that you want)"
                )
