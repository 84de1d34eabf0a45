import numpy as np
import pytest

from tdattn_jax.backbones.sentences import SentenceEncoder, Sentences
from tdattn_jax.system.errors import UserError

THAI = "ถ้วยอยู่ที่ไหน"


def test_a_text_of_which_no_word_is_known_is_refused():
    encoder = SentenceEncoder("sentence-transformers/all-MiniLM-L6-v2", None, "--text-encoder")
    sentences = Sentences.fit(encoder, ["find the cup", f"find the {THAI}", "2 + 2?"])
    for text in (THAI, f"{THAI} 2?", "咖啡？"):
        with pytest.raises(UserError, match=r"knows no word.*multilingual"):
            sentences(text)
        with pytest.raises(UserError, match="knows no word"):
            Sentences.fit(encoder, ["find the cup", text])
    sentences.learn([THAI])  # As a run that began with it does when it resumes.
    assert np.isfinite(sentences(THAI)).all()
