from collections import Counter
from random import Random

from tflower.dialects import func
from tflower.ir import Region, TensorType
from tflower.ir.moving import UseMover
from tflower.ir.types import F32


def test_moves_do_what_replacing_each_operand_does():
    random, mover = Random(0), UseMover()
    region = Region([TensorType(F32, ())] * 40)
    values = region.arguments
    users = [func.return_.build(random.choices(values, k=count)) for count in (3, 100, 200)]
    for user in users:
        region.insert(user)
    first = users[-1].operands
    snapshot = list(first)
    for step in range(60):
        old, new = random.sample(values, 2)
        expected = [[new if value is old else value for value in user.operands] for user in users]
        mover.move(old, new)
        assert [user.operands for user in users] == expected
        for user in users:
            assert Counter(user.operands) == {v: v.users[user] for v in values if user in v.users}
        if step % 7 == 0:  # Changes that the mover is not told of.
            users[1].set_operands(random.choices(values, k=100))
            values[0].replace_uses(values[1])
    assert first == snapshot
