import pytest

from tdattn_jax.data.folder import DataFolder
from tdattn_jax.system.errors import UserError

HEADER = "clip,area,x1,y1,x2,y2,points,start_ms,end_ms\n"


def test_areas_are_read_and_leave_the_folders_identity_alone(folder):
    before = DataFolder.open(folder()).identity
    opened = DataFolder.open(folder(areas="clip,area,points\na,roof,10 50 100 5 190 50\n"))
    rows = opened.clips[0].tables["areas"]
    assert rows[["area", "x1", "y1", "x2", "y2"]].to_numpy().tolist() == [["roof", 10, 5, 190, 50]]
    assert opened.identity == before


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("a,key,210,10,260,50,,,", "lies off the 200×100 picture"),
        ("a,key,,,,,10 -50 90 -50 50 -5,,", "lies off the 200×100 picture"),
        ("a,key,50,50,20,20,,,", "covers nothing"),
        ("a,key,10,10,,,,,", "has no shape"),
        ("a,key,,,,,10 10 20 20,,", "has points that are not a polygon"),
        ("a,key,,,,,10 10 20 20 x y,,", "has points that are not a polygon"),
        ("a,key,10,10,50,50,,500,200", "ends before it starts"),
        ("v,key,10,10,50,50,,5000,", "starts after the video's end"),
    ],
)
def test_a_wrong_area_is_named(folder, row, fault):
    with pytest.raises(UserError, match=f"row 2: the area 'key' of '.' {fault}"):
        DataFolder.open(folder(areas=HEADER + row))
