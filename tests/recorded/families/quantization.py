from tests.recorded.recording import Fed, floats, op, refused_by_both


def fake(name, *operands, **attrs):
    op(name, *operands, refused=refused_by_both(name), **attrs)


def record():
    x = floats(40, 3)
    for how in ({}, {"num_bits": 3, "narrow_range": True}, {"num_bits": 16}):
        fake("FakeQuantWithMinMaxArgs", x, min=-1.3, max=2.9, **how)
        for low, high in ((-3.1, 0.7), (0.4, 2.1), (-2.2, -0.3), (0, 0)):
            fake("FakeQuantWithMinMaxVars", x, Fed(low), Fed(high), **how)
        fake("FakeQuantWithMinMaxVarsPerChannel", x, Fed([-1.1, 0, 0.2]), Fed([2.3, 0, 3.1]), **how)
    fake("FakeQuantWithMinMaxArgs", Fed([-1.5, -0.5, 0.5, 1.5, 2.5]), min=-3.5, max=3.5, num_bits=3)
    fake("FakeQuantWithMinMaxArgs", Fed([-7, -1, 0.3, 7]))
