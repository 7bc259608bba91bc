from tflower.ir import Location
from tflower.ir.locations import MOST_FUSED


def test_fused_locations_are_listed_once_and_in_order():
    a, b, c, d = map(Location, "abcd")
    assert a.fused_with([b.fused_with([c]), d, c]).fused == (b, c, d)


def test_a_full_location_still_takes_in_a_new_kind():
    full = Location("first").fused_with(Location(str(n), "Mul") for n in range(1000))
    assert len(full.fused) == MOST_FUSED
    note = Location("last", "a note")
    assert full.fused_with([Location("more", "Mul"), note]).fused == (*full.fused, note)
