from tests.damaged import misbehaving
from tests.damaged.runner import Mutant, run


def test_each_outcome_is_told_apart_and_the_run_goes_on():
    names = "succeed refuse litter exhaust crash hang succeed".split()
    mutants = [Mutant({"a/b": b"c"}, "a/b", call=getattr(misbehaving, name)) for name in names]
    mutants.append(Mutant({}, "a", options={"length": 20_000}, call=misbehaving.refuse))
    outcomes = run(mutants, seconds=1)
    assert {kind.partition(" at ")[0]: count for kind, count in outcomes.counts.items()} == {
        "result": 2,
        "error": 1,
        "a file left behind": 1,
        "MemoryError": 1,
        "a crash with status -6": 1,
        "a hang": 1,
        "an overlong message": 1,
    }
    mutant, detail = outcomes.failures["a hang"]
    assert mutant.call is misbehaving.hang
    assert "in hang" in detail
