import pytest

from tdattn_jax.perception.vocabulary import noun_phrases


@pytest.mark.parametrize(
    ("task", "nouns"),
    [
        ("Pour coffee from the kettle into a blue mug.", ("coffee", "kettle", "blue mug")),
        ("poking frog so it slightly moves", ("frog",)),
        ("open the lock, then shuffle 3 cups", ("lock", "cups")),
        ("cut with something", ()),
        ("แก้วอยู่ที่ไหน", ()),
    ],
)
def test_the_nouns_of_a_task(task, nouns):
    assert noun_phrases(task) == nouns
