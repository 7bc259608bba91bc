"""The modes that shrink weights and leave activations in float, on both kinds of kernels."""

import io
import tracemalloc

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.harness import LiteRT, build, random, tensor, to_bytes
from tests.harness.building import outside
from tests.harness.quantizing import quantized, relative_error
from tflower import Error
from tflower.dialects import func, tfl
from tflower.dialects.tfl.runtime import targeting
from tflower.formats.tflite import write_tflite
from tflower.ir import Region, dense
from tflower.ir.dense import Stored
from tflower.ir.types import BOOL, F32, I32, I64
from tflower.passes.quantize import grids
from tflower.passes.quantize.knowledge import Knowledge
from tflower.passes.quantize.layers import Rounded
from tflower.passes.quantize.nodes import Graph
from tflower.passes.quantize.storage import Storage, to_storage

HALF, DYNAMIC, INT8, INT4 = MODES = [storage.value for storage in Storage]
ERRORS = {HALF: 1e-3, DYNAMIC: 0.02, INT8: 0.015, INT4: 0.15}
TYPES = {HALF: "FLOAT16", DYNAMIC: "INT8", INT8: "INT8", INT4: "INT4"}
_NAMES = {number: name for name, number in vars(schema.TensorType).items() if name.isupper()}
each_mode = pytest.mark.parametrize("mode", MODES)


def stored(mode, body, *inputs, **options):
    options = {"calibrated": False, "dialect": tfl.DIALECT, **options}
    converted = quantized(body, *inputs, mode=mode, **options)
    assert converted.error < ERRORS[mode]
    return converted


def constants(converted, fewest=1024):
    """One tensor for each buffer of that many elements."""
    tensors = (t for graph in converted.model.subgraphs for t in graph.tensors)
    return list({t.buffer: t for t in tensors if t.buffer and np.prod(t.shape) >= fewest}.values())


def types(converted, fewest=1024):
    return [_NAMES[t.type] for t in constants(converted, fewest)]


def dense_layer(weights, bias=None, **attrs):
    return lambda x: tfl.fully_connected(x, weights, bias, **attrs)


def planned(body, *inputs, wanted, kept=(), knowledge=None):
    """`wanted` has a mode for each op that has a constant, and `kept` numbers some of these."""
    graph = Graph(build(body, *inputs, dialect=tfl.DIALECT))
    nodes = [node for node in graph.nodes if len(node.uses) > len(node.activations)]
    storages = dict(zip(nodes, map(Storage, wanted), strict=True))
    spared = {nodes[number]: "asked for" for number in kept}
    before = to_bytes(graph.module)
    module, forms, reasons, _ = to_storage(graph, storages, knowledge or Knowledge(), spared)
    module.verify()
    assert to_bytes(graph.module) == before
    return LiteRT(to_bytes(module)), [forms.get(node) or reasons.get(node) for node in nodes]


def convolution(op, *shape, channels=32, sizes=None, **attrs):
    def case():
        weights = random(*shape)
        outputs = shape[
            {tfl.depthwise_conv_2d: 3, tfl.conv_3d: 4, tfl.conv_3d_transpose: 3}.get(op, 0)
        ]
        bias = random(outputs)

        def body(x):
            operands = (np.int32(sizes), weights, x) if sizes else (x, weights)
            return op(*operands, bias, padding="SAME", **attrs)

        return body, tensor(2, *[5] * (len(shape) - 2), channels)

    return case


def product(x, y, is_left=False, **attrs):
    def case():
        weights = random(*y)
        order = -1 if is_left else 1
        return lambda data: tfl.batch_matmul(*(data, weights)[::order], **attrs), tensor(*x)

    return case


HYBRID = {
    "dense": lambda: (dense_layer(random(33, 35), random(33)), tensor(3, 35)),
    "convolution": convolution(tfl.conv_2d, 8, 3, 3, 32, stride_h=2),
    "dilated": convolution(tfl.conv_2d, 8, 3, 3, 32, dilation_h_factor=2),
    "product": product((1, 3, 5, 32), (3, 32, 16)),
    "transposed product": product((2, 32, 5), (1, 40, 32), adj_x=True, adj_y=True),
}
DEQUANTIZED = {
    "grouped": convolution(tfl.conv_2d, 16, 3, 3, 8),
    "depthwise": convolution(tfl.depthwise_conv_2d, 1, 5, 5, 64, depth_multiplier=2),
    "transposed": convolution(tfl.transpose_conv, 8, 3, 3, 32, sizes=[2, 5, 5, 8]),
    "3d": convolution(tfl.conv_3d, 2, 2, 2, 32, 8),
    "transposed 3d": convolution(tfl.conv_3d_transpose, 2, 2, 2, 8, 32, sizes=[2, 5, 5, 5, 8]),
    "stack of stacks": product((3, 2, 5, 32), (2, 32, 24)),
    "stacked input": product((3, 2, 5, 32), (32, 40)),
    "constant on the left": product((2, 32, 5), (2, 24, 32), is_left=True),
}


@each_mode
@pytest.mark.parametrize("name", HYBRID | DEQUANTIZED)
def test_layers(mode, name):
    converted = stored(mode, *(HYBRID | DEQUANTIZED)[name]())
    assert types(converted) == [TYPES[mode]]
    assert ("DEQUANTIZE" in converted.ops) == (mode != DYNAMIC or name in DEQUANTIZED)
    if mode != HALF:
        parameters = constants(converted)[0].quantization
        assert len(parameters.scale) > 1
        assert not parameters.zeroPoint.any()


@pytest.mark.parametrize(
    ("mode", "shape", "expected"),
    [
        (HALF, (7, 9), "FLOAT32"),
        (HALF, (8, 8), "FLOAT16"),
        (DYNAMIC, (31, 33), "FLOAT32"),
        (DYNAMIC, (32, 32), "INT8"),
        (INT8, (16, 16), "INT8"),
        (INT8, (512, 3), "FLOAT32"),
        (INT4, (128, 9), "INT8"),
    ],
)
def test_small_weights_are_not_worth_it(mode, shape, expected):
    assert types(stored(mode, dense_layer(random(*shape)), tensor(2, shape[1])), 9) == [expected]


def test_dynamic_inputs_are_asymmetric():
    converted = stored(DYNAMIC, dense_layer(random(32, 32)), tensor(2, 32))
    assert converted.model.subgraphs[0].operators[0].builtinOptions.asymmetricQuantizeInputs
    assert converted.model.operatorCodes[0].version == 12


@pytest.mark.parametrize("activation", ["NONE", "RELU", "RELU6"])
def test_blocks(activation):
    sizes = np.float32([1, 30, 0, 0.01]).repeat(32)
    weights = random(32, 128) * np.stack([np.roll(sizes, 32 * row) for row in range(32)])
    layer = dense_layer(weights, random(32), fused_activation_function=activation)
    samples = [[random(rows, 128) / 100] for rows in (1, 37, 2)]
    converted = stored(INT4, layer, tensor(None, 128), samples=samples)
    assert converted.ops == ["FULLY_CONNECTED", activation][: 1 + (activation != "NONE")]
    assert constants(converted)[0].quantization.details.blockSize == 32
    with_xnnpack, without = (converted.run(samples[1], each) for each in converted.interpreters)
    assert relative_error(with_xnnpack, without) < 1e-3


@pytest.mark.parametrize(("outputs", "size"), [(3, 1), (8, 1e-8), (8, 1e7)])
def test_what_blocks_cannot_hold_has_a_scale_for_each_row(outputs, size):
    converted = stored(INT4, dense_layer(random(outputs, 64) * size), tensor(9, 64))
    assert converted.ops == ["DEQUANTIZE", "FULLY_CONNECTED"]
    assert types(converted, 99) == ["INT4"]


def test_rows_that_were_found_may_be_none():
    weights = random(32, 32)

    def body(x):
        found = tfl.where(tfl.greater(tfl.reduce_max(x, np.int32([1]), keep_dims=False), 0))
        return tfl.fully_connected(tfl.gather_nd(x, found), weights, None)

    samples = [[random(9, 32)], [-abs(random(9, 32))]]
    assert types(stored(INT4, body, tensor(9, 32), samples=samples)) == ["INT4"]


@pytest.mark.parametrize("grid_for", [grids.row_grid, grids.block_grid])
def test_four_bits_beat_scales_by_peak(grid_for):
    weights = random(64, 256)
    grid = grid_for(weights)
    levels, blocks = grid.nearest(weights), weights.reshape(grid.scales.size, -1)
    steps = abs(blocks).max(1, keepdims=True) / 7
    by_peak = relative_error([np.rint(blocks / steps) * steps], [blocks])
    assert relative_error([levels * grid.steps(256)], [weights]) < 0.92 * by_peak
    assert len(np.unique(levels)) == 16


@pytest.mark.parametrize(("mode", "low", "high"), [(INT8, -127, 128), (INT4, -8, 8), (INT4, -7, 8)])
@pytest.mark.parametrize("rows", [1, 16])
def test_a_trained_grid_is_kept(mode, low, high, rows):
    levels = random(16, 64, dtype=np.int8, low=low, high=high)
    weights = levels * random(rows, 1, low=0.01, high=0.1)
    converted = stored(mode, dense_layer(weights), tensor(2, 64))
    assert types(converted) == [TYPES[mode]]
    assert converted.error < 1e-5


@each_mode
def test_features_in_very_different_units(mode):
    units = np.float32(10) ** random(64, low=-2, high=8)
    samples = [[random(4, 64) * units] for _ in range(4)]
    converted = stored(mode, dense_layer(random(32, 64) / units), tensor(4, 64), samples=samples)
    assert converted.ops[0] == "MUL"
    assert types(converted) == [TYPES[mode]]


@pytest.mark.parametrize("mode", [DYNAMIC, INT8, INT4])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_weights_that_are_not_finite(mode, bad):
    weights = random(32, 32)
    weights[3, 4] = bad
    converted, told = planned(dense_layer(weights), tensor(2, 32), wanted=[mode])
    assert (types(converted), told) == (["FLOAT32"], ["its weights are not all finite"])


def with_one(value, *shape):
    values = random(*shape, low=1, high=2)
    values[0] = value
    return values


@pytest.mark.parametrize(
    ("op", "constant", "told"),
    [
        (tfl.add, lambda: with_one(-1e9, 32, 32), "as large as 1e+09"),
        (tfl.add, lambda: with_one(1e-12, 1024), "as small as 1e-12"),
        (tfl.div, lambda: with_one(1e-7, 1024).reshape(32, 32), "as small as 1e-07"),
        (tfl.add, lambda: with_one(1e-7, 1024).reshape(32, 32), None),
        (tfl.add, lambda: with_one(-np.inf, 32, 32), None),
        (tfl.add, lambda: np.arange(4096, dtype=np.float32), "have to be exact"),
        (tfl.less, lambda: random(1024), "have to be exact"),
        (tfl.less, lambda: np.arange(1024, dtype=np.float32), None),
    ],
)
def test_what_float16_cannot_hold(op, constant, told):
    values = constant()
    converted, (form,) = planned(lambda x: op(x, values), tensor(1), wanted=[HALF])
    assert types(converted) == ["FLOAT32" if told else "FLOAT16"]
    assert form.endswith(told or "float16")


@pytest.mark.parametrize(
    ("size", "bias", "expected"),
    [(1e-8, 0, "FLOAT32"), (1e-8, 1, "FLOAT16"), (1e-30, 0, "FLOAT16")],
)
def test_float16_spares_a_small_channel_unless_it_is_dead(size, bias, expected):
    layer = dense_layer(with_one(size, 32, 32), with_one(bias, 32))
    assert types(stored(HALF, layer, tensor(2, 32))) == [expected]


def test_float16_keeps_the_mean_of_a_feature():
    means = random(64, low=900, high=1000)
    samples = [[means + random(64) / 10]]
    assert stored(HALF, lambda x: tfl.sub(x, means), tensor(64), samples=samples).ops == ["SUB"]


def gathered(table, element=I32, axis=0):
    shapes = [(1, 4), (3, 7), (2, 2)]
    samples = [[random(*s, dtype=element.dtype, high=table.shape[axis])] for s in shapes]
    return (lambda p: tfl.gather(table, p, axis=axis), tensor(None, None, element=element)), samples


@each_mode
@pytest.mark.parametrize(
    ("shape", "axis", "element"),
    [((50, 64), 0, I64), ((50, 33), 0, I32), ((40, 4, 8), 0, I32), ((130, 20), -1, I64)],
)
def test_only_the_rows_asked_for_become_floats(mode, shape, axis, element):
    case, samples = gathered(random(*shape), element, axis)
    converted = stored(mode, *case, samples=samples)
    is_narrow = shape[1] % 2 == 0 and axis == 0
    assert types(converted) == [TYPES[mode] if is_narrow or mode != INT4 else "INT8"]
    graph, (table,) = converted.model.subgraphs[0], constants(converted)
    pairs = zip(converted.ops, graph.operators, strict=True)
    readers = [name for name, op in pairs if table in [graph.tensors[n] for n in op.inputs]]
    assert readers == ["EMBEDDING_LOOKUP" if (mode, shape[1]) == (INT4, 64) else "GATHER"]


@each_mode
def test_small_rows_of_a_table_keep_their_digits(mode):
    table = random(64, 32) * np.float32([[1], [1e-3]] * 32)
    (body, positions), _ = gathered(table)
    stored(mode, body, positions, samples=[[np.int32([[1, 3, 5, 63]])]])


@each_mode
@pytest.mark.parametrize("position", [-1, 50, 2**32 + 1])
def test_a_position_out_of_range_still_fails(mode, position):
    case, samples = gathered(random(50, 64), I64)
    converted = stored(mode, *case, samples=samples)
    for interpreter in converted.interpreters:
        with pytest.raises(RuntimeError):
            converted.run([np.int64([[position]])], interpreter)


@each_mode
def test_a_table_that_is_also_the_last_layer_is_stored_once(mode):
    table = random(40, 64)
    body = lambda p: tfl.fully_connected(tfl.gather(table, p), table, None)  # noqa: E731
    samples = [[np.arange(40, dtype=np.int32)]]
    assert types(stored(mode, body, samples[0][0], samples=samples)) == [TYPES[mode]]


def looping(weights):
    def body(x):
        shared = outside(tfl.DIALECT.make_constant(dense(weights)))
        parts = [Region([x.type, tensor(element=I32)]) for _ in range(2)]
        parts[0].add(tfl.yield_.build([tfl.less(parts[0].arguments[1], 2)]))
        y, turn = parts[1].arguments
        parts[1].add(tfl.yield_.build([tfl.add(y, dense_layer(shared)(y)), tfl.add(turn, 1)]))
        y = tfl.while_.build([tfl.add(x, dense_layer(shared)(x)), np.int32(0)], {}, parts)
        return y.results[0]

    return body


@each_mode
def test_a_loop_shares_its_weights_and_survives_resizing(mode):
    samples = [[random(rows, 48)] for rows in (1, 1, 40, 3, 1)]
    body = looping(random(48, 48) / 40)
    converted = stored(mode, body, tensor(None, 48), samples=samples)
    assert types(converted) == [TYPES[mode]]
    codes = converted.model.operatorCodes
    for graph in converted.model.subgraphs:
        for op in graph.operators:  # Only that of a constant is computed once.
            if codes[op.opcodeIndex].builtinCode == schema.BuiltinOperator.DEQUANTIZE:
                assert graph.tensors[op.inputs[0]].buffer


@each_mode
def test_branches_run_again_and_again(mode):
    weights = random(2, 32, 48)

    def body(x, condition):
        parts = [Region(), Region()]
        for part, own in zip(parts, weights, strict=True):
            part.add(tfl.yield_.build([dense_layer(own)(x)]))
        return tfl.if_.build([condition], {}, parts).results

    samples = [[random(n, 48), np.array(n % 2 == 0)] for n in (2, 2, 3, 3, 8, 1)]
    converted = stored(mode, body, tensor(None, 48), tensor(element=BOOL), samples=samples)
    assert types(converted) == [TYPES[mode]] * 2


@each_mode
def test_signatures_share_their_weights(mode):
    weights = random(160, 128)
    module, other = (
        build(dense_layer(weights), tensor(n, 128), dialect=tfl.DIALECT) for n in (1, 2)
    )
    (function,) = func.entries(other)
    function.unlink()
    function.attrs |= {"sym_name": "other", "signatures": ("other",)}
    module.body.insert(function)
    graph = Graph(module)
    result = to_storage(graph, dict.fromkeys(graph.nodes, Storage(mode)), Knowledge(), {})
    converted = LiteRT(to_bytes(result.module))
    assert len(converted.model.subgraphs) == 2
    assert types(converted) == [TYPES[mode]]


def chain(*weights):
    def body(x):
        for each in weights:
            x = dense_layer(each)(x)
        return x

    return body, tensor(2, 32)


def test_each_layer_gets_what_is_wanted():
    weights = random(3, 32, 32)
    converted, told = planned(*chain(*weights), wanted=[INT4, INT8, INT4], kept=[2])
    assert told == ["int4", "int8", "asked for"]
    assert types(converted) == ["INT4", "INT8", "FLOAT32"]
    exact = converted.model.buffers[constants(converted)[2].buffer].data
    assert bytes(exact) == weights[2].tobytes()


def test_shared_weights_get_the_most_that_a_reader_wants():
    weights = random(32, 32)
    converted, told = planned(*chain(weights, weights), wanted=[INT4, INT8])
    assert (types(converted), told) == (["INT8"], ["int8", "int8"])
    converted, told = planned(*chain(weights, weights), wanted=[INT4, INT4], kept=[1])
    assert types(converted) == ["FLOAT32"]
    assert told[0].startswith("it shares its weights with 'node")


def test_only_large_constants_are_mentioned():
    large, small = random(32, 32), random(32)
    body = lambda x: tfl.mul(tfl.add(x, large), small)  # noqa: E731
    _, told = planned(body, tensor(32), wanted=[INT8, INT8])
    assert told == ["its constant is neither a layer's weights nor a table of rows", None]


class Shifting(Knowledge):
    has_samples = True

    def rounded(self, layer, grid):
        return Rounded(np.zeros(layer.matrix().shape, np.int8), np.full(layer.outputs, 5.0))


@pytest.mark.parametrize("mode", [DYNAMIC, INT8, INT4])
@pytest.mark.parametrize("bias", [None, np.ones(32, np.float32)])
def test_levels_and_the_shift_come_from_the_knowledge(mode, bias):
    layer = dense_layer(random(32, 32), bias)
    converted, _ = planned(layer, tensor(1, 32), wanted=[mode], knowledge=Shifting())
    expected = np.full((1, 32), 5 if bias is None else 6, np.float32)
    converted.check({"in0": random(1, 32)}, {"out0": expected})


@pytest.mark.parametrize("mode", [DYNAMIC, INT8, INT4])
def test_calibration_lowers_the_error(mode):
    mixing = random(4, 64)
    samples = [[random(8, 4) @ mixing + 9] for _ in range(24)]
    layer = dense_layer(random(32, 64), random(32))
    plain, tuned = (
        stored(mode, layer, tensor(8, 64), samples=samples, calibrated=each).error
        for each in (False, True)
    )
    assert tuned < 0.7 * plain


@pytest.mark.parametrize(
    ("mode", "release", "versions", "scales"),
    [
        (DYNAMIC, "2.17", [12], 32),
        (DYNAMIC, "2.16", [9], 1),
        (DYNAMIC, "1.14", [3], 1),
        (INT8, "2.7", [5, 1], 32),
        (INT8, "2.6", [2, 1], 1),
        (INT4, "2.18", [6, 1], 32),
    ],
)
def test_older_runtimes_get_older_forms(mode, release, versions, scales):
    with targeting(release):
        converted = stored(mode, dense_layer(random(32, 32)), tensor(4, 32))
    assert [code.version for code in converted.model.operatorCodes] == versions
    assert len(constants(converted)[0].quantization.scale) == scales


@pytest.mark.parametrize(("mode", "release"), [(HALF, "1.14"), (INT8, "1.13"), (INT4, "2.17")])
def test_a_runtime_may_be_too_old(mode, release):
    with targeting(release), pytest.raises(Error, match=f"--quantize {mode} needs runtime"):
        stored(mode, dense_layer(random(32, 32)), tensor(4, 32))


class Discarding(io.RawIOBase):
    def write(self, data):
        pass


@each_mode
def test_memory_goes_by_the_largest_tensor(mode):
    values = random(256, 256)
    layers = [
        Stored(F32, values.shape, n, lambda n=n: values + np.float32(n), lambda n=n: n)
        for n in range(64)
    ]
    body, _ = chain(*layers)
    graph = Graph(build(body, tensor(1, 256), dialect=tfl.DIALECT))
    tracemalloc.start()
    result = to_storage(graph, dict.fromkeys(graph.nodes, Storage(mode)), Knowledge(), {})
    write_tflite(result.module, Discarding())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(result.forms) == 64
    assert peak < 64 * values.size
