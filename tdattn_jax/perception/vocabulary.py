"""What the detector is asked for: general words, and the things that a task names."""

import re


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(","))


PERSON, HAND, FACE, OBJECT = "person", "hand", "face", "object"
BODY = {
    "person": PERSON, "man": PERSON, "woman": PERSON, "child": PERSON,
    "hand": HAND, "human hand": HAND, "finger": HAND, "thumb": HAND,
    "face": FACE, "human face": FACE, "head": FACE,
}  # fmt: skip
"""Queries for people, each with the label that it gives."""

BACKGROUND = _words("""
    arm, leg, foot, hair, ear, nose, mouth, eye, shirt, sleeve, trousers, jacket, sweater,
    dress, shorts, table, desk, countertop, floor, wall, ceiling, window, curtain, carpet, shelf,
    tree, building, sky, grass, road, fence, shadow
""")
"""Asked for so that they are not mistaken for objects. They are candidates only when named."""

GENERAL = _words("object, tool, toy, container, device, food, animal, vehicle, sports equipment")
"""They find things that have no word below."""

_THINGS = _words("""
    cup/mug/paper cup, glass/wine glass, bottle, can, jar, kettle/teapot, jug, pot, pan/frying pan,
    lid, bowl, plate, tray, cutting board, knife, fork, spoon, spatula, chopsticks, sponge,
    cloth/towel, napkin, faucet, sink, stove, microwave, refrigerator, coffee maker, toaster,
    blender, apple, banana, orange, tomato, carrot, vegetable, fruit, egg, bread, sandwich, pizza,
    cake, donut, hot dog, meat, ice cream, box/carton, packet, bag/backpack/handbag, suitcase,
    basket, bucket, book/notebook, paper, card, pen/pencil/marker, paintbrush, scissors, tape,
    phone, laptop, tablet, keyboard, computer mouse, screen/monitor/television, remote control,
    game controller, camera, headphones, microphone, charger, cable, battery, key, coin, wallet,
    watch, glasses, hat, helmet, glove, shoe, tie, umbrella, hammer, screwdriver, wrench, pliers,
    drill, saw, screw, stick, rope, broom, shovel, brush, comb, toothbrush, tube, cigarette, candle,
    lamp, clock, vase, flower, potted plant, pillow, block/cube, doll, stuffed animal, balloon,
    ball/soccer ball/tennis ball, frisbee, kite, racket, baseball bat, baseball glove, skateboard,
    surfboard, skis, snowboard, fishing rod, guitar, violin, musical instrument, bicycle,
    motorcycle, car, bus, boat, stroller, chair/seat, bench, sofa, bed, door, drawer, handle, sign,
    whiteboard, dog, cat, horse, bird, fish, cow, sheep, elephant, giraffe
""")
THINGS = {word: group.split("/")[0] for group in _THINGS for word in group.split("/")}
"""Queries for objects, each with its label. Near synonyms share one."""

WORDS = (*BODY, *BACKGROUND, *GENERAL, *THINGS)
"""All the queries. A trained ranker has weights for each label, so a new one needs a migration."""

WORN = _words("watch, glasses, hat, helmet, glove, shoe, tie")

_FUNCTION_WORDS = frozenset(_words("""
    a, an, the, this, that, these, those, some, any, each, every, all, both, another, other, my,
    your, his, her, its, our, their, i, you, he, she, it, we, they, them, him, me, us, something,
    someone, somebody, anything, nothing, thing, things, one, two, three, four, five, and, or, but,
    so, then, than, as, if, while, until, when, where, what, which, who, how, why, not, no, of, in,
    on, at, to, from, into, onto, with, without, by, for, off, out, up, down, over, under, near,
    next, behind, between, through, across, around, against, away, back, together, apart, is, are,
    was, were, be, been, being, do, does, did, has, have, had, can, could, will, would, should,
    please, again, very, just, there, here, it's, don't, first, now
"""))  # fmt: skip
_VERBS = frozenset(_words("""
    add, arrange, assemble, bake, boil, bring, build, carry, catch, check, chop, clean, close, cook,
    count, cut, describe, draw, drink, drop, eat, empty, feed, fill, find, fix, flip, fold, follow,
    fry, get, give, grab, grasp, hang, hit, hold, insert, juggle, kick, lift, load, lock, look,
    make, measure, mix, move, open, pack, paint, pass, peel, pick, place, play, point, poke, pour,
    prepare, press, pretend, pull, push, put, reach, read, remove, repair, ride, rinse, roll,
    search, serve, set, shake, show, shuffle, slice, sort, spread, squeeze, stack, stir, take, talk,
    throw, tighten, touch, try, turn, type, unlock, unpack, use, wash, wipe, work, wrap, write
"""))  # fmt: skip
_MOST_NOUNS = 16


def is_hand(label: str) -> bool:
    """As annotators and other detectors write it, such as "Hand" or "left_hand"."""
    return bool(re.fullmatch(r"((left|right|human)[ _-]?)?hands?", label, re.IGNORECASE))


def is_body(label: str) -> bool:
    return label.lower() == PERSON or is_hand(label)


def noun_phrases(task: str) -> tuple[str, ...]:
    """The runs of English words that are neither function words nor common verbs.

    "pour coffee into the blue mug" gives "coffee" and "blue mug". After an article even a verb is
    taken for a noun, as in "the lock".
    """
    phrases: list[list[str]] = [[]]
    previous = ""
    for word in re.findall(r"[^\s.,;:!?()]+|\S", task.lower()):
        is_verb = previous not in ("a", "an", "the") and _is_verb(word)
        if word in _FUNCTION_WORDS or is_verb or not re.fullmatch(r"[a-z][a-z'-]+", word):
            phrases.append([])
        else:
            phrases[-1].append(word)
        previous = word
    return tuple(dict.fromkeys(" ".join(words) for words in phrases if words))[:_MOST_NOUNS]


def _is_verb(word: str) -> bool:
    """Also in its forms with -s, -ed and -ing, and any adverb with -ly."""
    stem = re.sub(r"(ing|ed|s)$", "", word)
    return word.endswith("ly") or not _VERBS.isdisjoint((word, stem, stem + "e", stem[:-1]))
