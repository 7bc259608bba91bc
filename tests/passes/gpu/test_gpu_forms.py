"""Each graph is refused as it is. Fitted, it is accepted, and gives the same values on LiteRT."""

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from tests.harness import LiteRT, build, check_conversion, random, tensor, to_bytes
from tests.harness.building import outside
from tflower.dialects import tfl
from tflower.dialects.tfl.elementwise import select
from tflower.dialects.tfl.runtime import restricted_to
from tflower.errors import Error
from tflower.ir import Region, TensorType, Value, dense
from tflower.ir.types import BOOL, F32, I32, I64, U8, Quantization, quantized_type
from tflower.pipelines import CHECK_TARGET, FINISH
from tflower.rewrite import run_passes

IMAGE, HIGH = tensor(1, 5, 5, 2), tensor(1, 6, 4, 2)
IDS = np.array([[0, 4, 2], [1, 1, 3]], np.int32)
WINDOW = {"filter_height": 2, "filter_width": 2, "padding": "VALID"}
BORDER = [(0, 0), (1, 1), (1, 1), (0, 0)]
DENSE = {"keep_num_dims": False, "weights_format": "DEFAULT"}


def at_rank_five(body):
    def whole(*inputs):
        result = body(*(tfl.reshape(x, [2, 3, 2, 2, 2]) for x in inputs))
        return tfl.reshape(result, [1, -1])

    return whole


def chosen(condition):
    return tfl.select_v2(condition, np.float32([2]), np.float32([3]))


def upsampled(x, size, **attrs):
    weights, bias = random(3, 3, 3, 2), random(3)
    attrs = {"padding": "SAME", "stride_h": 2, "stride_w": 2, **attrs}
    return tfl.transpose_conv([1, size, size, 3], weights, x, bias, **attrs)


def convolved(x, bias=None):
    bias = random(3) if bias is None else bias
    return tfl.conv_2d(x, random(3, 2, 2, 2), bias, padding="VALID")


def region(body, *values):
    made = Region(x.type for x in values)
    made.add(tfl.yield_.build(body(*made.arguments)))
    return made


def recurrence(x, steps=3):
    def turn(i, state, states):
        state = tfl.tanh(state + tfl.gather(x, i))
        place = tfl.pack(i, 0, values_count=2)
        return [i + 1, state, tfl.dynamic_update_slice(states, tfl.reshape(state, [1, 4]), place)]

    start = [constant(np.int32(0)), constant(random(4)), x]
    regions = [region(lambda i, *_: [tfl.less(i, steps)], *start), region(turn, *start)]
    return tfl.while_.build(
        start, {}, regions, results=[Value.of_type(v.type) for v in start]
    ).results[1:]


def constant(array):
    return outside(tfl.DIALECT.make_constant(dense(array)))


def branches(x, taken=tfl.tanh):
    flag = tfl.greater(tfl.sum_(x, [0, 1], keep_dims=False), 0.0)
    regions = [region(lambda: [taken(x)]), region(lambda: [-x])]
    return tfl.if_.build([flag], {}, regions, results=[Value.of_type(x.type)]).results


def updated(x, *rows):
    for place, row in zip((3, 1, 2), rows, strict=True):
        x = tfl.dynamic_update_slice(x, row, [place, 0])
    return x


def shared_memory(x, y):
    total = tfl.tanh(x) + y
    return tfl.reshape(total, [3, 2]) * 2.0, tfl.exp(total)


FORMS = {
    "approximate gelu": (lambda x: tfl.gelu(x, approximate=True), IMAGE),
    "steep leaky relu": (lambda x: tfl.leaky_relu(x, alpha=1.5), IMAGE),
    "shared slope": (lambda x: tfl.prelu(x, random(1, 5, 1)), IMAGE),
    "softmax of a vector": (lambda x: tfl.softmax(x), tensor(5)),
    "floor": (tfl.floor, np.float32([-2.5, -2, -0.1, 0, 0.7, 3, 8388607.5, -3e9, np.inf, np.nan])),
    "floor of a quotient": (tfl.floor_div, IMAGE, IMAGE),
    "ceil": (tfl.ceil, IMAGE),
    "vector and matrix": (tfl.sub, tensor(3, 3), tensor(3)),
    "constant vector": (lambda x: x * random(6), tensor(6)),
    "constant matrix": (lambda x: x + random(3, 4), tensor(3, 4)),
    "constant batch": (lambda x: x - random(2, 3, 4, 5), tensor(2, 3, 4, 5)),
    "constant batch that alternates": (lambda x: x - random(2, 1, 4, 1), tensor(2, 3, 4, 5)),
    "sum into a column": (tfl.add, tensor(1, 2, 3, 1), tensor(1, 2, 3, 4)),
    "sum over the batch": (tfl.add, tensor(2, 2, 3, 4), tensor(1, 2, 3, 4)),
    "outer sum": (tfl.add, tensor(1, 2, 1, 4), tensor(1, 1, 3, 4)),
    "widening factor": (lambda x: convolved(x * random(2)), tensor(1, 4, 4, 1)),
    "root before a layer": (lambda x: convolved(tfl.rsqrt(x)), random(1, 5, 5, 2, low=1, high=2)),
    "quotient before a layer": (lambda x: convolved(x / np.float32([2, 3])), IMAGE),
    "one tensor twice": (lambda x: x / x, IMAGE),
    "shared memory": (shared_memory, tensor(2, 3), tensor(2, 3)),
    "condition over few channels": (
        lambda c, x: tfl.select_v2(c, x, 0.0),
        tensor(1, 5, 5, 1, element=BOOL),
        IMAGE,
    ),
    "constant condition": (lambda x: tfl.select_v2(np.tri(5, 2, dtype=bool), x, 0.0), IMAGE),
    "comparison read twice": (
        lambda x: [tfl.select_v2(c := tfl.less(x, 0.0), x, 1.0), tfl.select_v2(c, 2.0, x)],
        IMAGE,
    ),
    "boolean input as floats": (lambda c: tfl.cast(c, element=F32), tensor(3, element=BOOL)),
    "mean of a middle axis": (lambda x: tfl.mean(x, [2], keep_dims=False), IMAGE),
    "scalar between ops": (lambda x: x / tfl.sum_(x * x, [0, 1], keep_dims=False), tensor(2, 3)),
    "cumsum": (lambda x: tfl.cumsum(x, -2, exclusive=True, reverse=True), tensor(2, 3, 4)),
    "padding at rank 3": (lambda x: tfl.pad(x, [(0, 0), (2, 1), (0, 1)]), tensor(1, 3, 2)),
    "tiny fill": (lambda x: tfl.padv2(x, BORDER, np.float32(1e-9)), IMAGE),
    "fill before a convolution": (lambda x: convolved(tfl.padv2(x, BORDER, 1.0)), IMAGE),
    "zeros before a pool": (lambda x: tfl.max_pool_2d(tfl.pad(x, BORDER), **WINDOW), IMAGE),
    "strides at rank 3": (
        lambda x: tfl.strided_slice(x, [1, 0, 0], [2, 9, 0], [1, 2, 1], end_mask=4),
        tensor(2, 5, 3),
    ),
    "backward strides": (
        lambda x: tfl.strided_slice(x, [0, 3, 0, 0], [1, 0, 5, 2], [1, -2, 1, 1]),
        IMAGE,
    ),
    "reverse": (lambda x: tfl.reverse_v2(x, [-1]), IMAGE),
    "gather along the width": (lambda x: tfl.gather(x, [4, 0], axis=2), IMAGE),
    "constant table": (lambda ids: tfl.gather(random(5, 3), ids), IDS[0]),
    "constant in a concatenation": (
        lambda x: tfl.concatenation(random(1, 1, 3), x, axis=1),
        tensor(1, 2, 3),
    ),
    "constant in a pack": (lambda x: tfl.pack(x, random(3), values_count=2, axis=-1), tensor(3)),
    "unused part": (lambda x: tfl.split.build([3, x], {"num_splits": 2}).results[1], IMAGE),
    "negative permutation": (lambda x: tfl.transpose(x, [-1, 0]), tensor(2, 3)),
    "computed bias": (convolved, IMAGE, tensor(3)),
    "depth multiplier": (
        lambda x: tfl.depthwise_conv_2d(
            x, random(1, 2, 2, 6), random(6), padding="SAME", depth_multiplier=3
        ),
        IMAGE,
    ),
    "upsampling an odd size": (lambda x: upsampled(x, 10), IMAGE),
    "upsampling with relu": (
        lambda x: upsampled(x, 8, fused_activation_function="RELU"),
        tensor(1, 4, 4, 2),
    ),
    "dense layer that flattens": (
        lambda x: tfl.fully_connected(x, random(3, 50), random(3), **DENSE),
        IMAGE,
    ),
    "transposed factor": (
        lambda x, y: tfl.batch_matmul(x, y, adj_x=True, adj_y=True),
        tensor(2, 3, 4),
        tensor(2, 5, 3),
    ),
    "two matrices": (tfl.batch_matmul, tensor(2, 3), tensor(3, 4)),
    "broadcast stacks": (tfl.batch_matmul, tensor(2, 1, 2, 3), tensor(1, 3, 3, 4)),
    "constant stack": (lambda x: tfl.batch_matmul(x, random(2, 3, 4)), tensor(2, 2, 3)),
    "elementwise at rank 5": (
        at_rank_five(lambda x: tfl.tanh(x) * random(2, 1, 2, 1, 2) + random(2, 2)),
        HIGH,
    ),
    "transpose at rank 5": (at_rank_five(lambda x: tfl.transpose(x, [4, 2, 0, 3, 1])), HIGH),
    "tile at rank 5": (at_rank_five(lambda x: tfl.tile(x, [1, 2, 1, 1, 3])), HIGH),
    "reduction at rank 5": (at_rank_five(lambda x: tfl.mean(x, [1, -1], keep_dims=True)), HIGH),
    "concatenation at rank 5": (at_rank_five(lambda x: tfl.concatenation(x, -x, axis=2)), HIGH),
    "negation": (lambda x: chosen(tfl.logical_not(tfl.less(x, 0.0))), np.float32([-1, 1, np.nan])),
    "logic": (
        lambda a, b: [tfl.logical_and(a, b), tfl.logical_or(a, b), tfl.equal(a, b)],
        np.array([0, 0, 1, 1], bool),
        np.array([0, 1, 0, 1], bool),
    ),
    "any": (lambda x: tfl.reduce_any(tfl.greater(x, 2.0), [1], keep_dims=True), IMAGE),
    "mask": (lambda ids: chosen(tfl.reshape(tfl.cast(ids, element=BOOL), [6, 1])), IDS),
    "choice of booleans": (
        lambda x: tfl.select_v2(tfl.less(x, 0.0), tfl.less(x, -1.0), tfl.less(x, 1.0)),
        IMAGE,
    ),
    "long paddings": (lambda x: tfl.pad(x, np.array(BORDER, np.int64)), IMAGE),
    "table of one row": (lambda ids: tfl.gather(random(1, 1), ids), np.int32([0, 0])),
    "relu to 1": (tfl.relu_0_to_1, IMAGE),
    "beta": (lambda x: tfl.softmax(x, beta=0.5), IMAGE),
    "log softmax": (tfl.log_softmax, np.float32([[1, 2, 300], [0, -1, 1]])),
    "l2 normalization": (tfl.l2_normalization, np.float32([[3, 4], [0, 0]])),
    "l2 pool": (lambda x: tfl.l2_pool_2d(x, **WINDOW, fused_activation_function="RELU6"), IMAGE),
    "local response": (
        lambda x: tfl.local_response_normalization(x, radius=1, bias=2.0, alpha=0.5, beta=0.75),
        tensor(1, 2, 2, 5),
    ),
    "sum of three": (tfl.add_n, IMAGE, IMAGE, IMAGE),
    "first maximum": (
        lambda x: tfl.arg_max(x, 1, output_type=I32),
        np.float32([[1, 5, 5], [2, 0, 2], [0, 1, 3]]),
    ),
    "minimum": (lambda x: tfl.arg_min(x, -2, output_type=I32), IMAGE),
    "choice of rows": (select, tensor(3, element=BOOL), tensor(3, 2), tensor(3, 2)),
    "broadcast choice": (tfl.select_v2, tensor(2, 5, element=BOOL), tensor(5), tensor(2, 1)),
    "squeeze": (lambda x: tfl.expand_dims(tfl.squeeze(x, squeeze_dims=(0,)), -1), IMAGE),
    "broadcast": (lambda x: tfl.broadcast_to(x, [2, 3, 4]), tensor(3, 1)),
    "unpack": (lambda x: tfl.unpack.build([x], {"num": 2, "axis": -1}).results, IMAGE),
    "slice of a matrix": (lambda x: tfl.slice_(x, [1, 1], [-1, 2]), tensor(3, 4)),
    "dropped axis": (
        at_rank_five(
            lambda x: tfl.strided_slice(
                x, [0, -1], [0, 0], [1, 1], ellipsis_mask=1, shrink_axis_mask=2
            )
        ),
        HIGH,
    ),
    "padding at rank 5": (at_rank_five(lambda x: tfl.pad(x, [(1, 0), *BORDER])), HIGH),
    "symmetric padding": (lambda x: tfl.mirror_pad(x, BORDER, mode="SYMMETRIC"), IMAGE),
    "embedding": (
        lambda ids: tfl.gather(random(7, 3), tfl.select_v2(tfl.less(ids, 2), ids + 5, ids)),
        IDS,
    ),
    "numbered tokens": (lambda mask: tfl.gather(random(8, 3), tfl.cumsum(mask, 1)), IDS),
    "one hot": (lambda ids: tfl.one_hot(ids, 4, 2.0, -1.0, axis=1), IDS),
    "huge integers": (
        lambda x: tfl.greater(x, 7),
        np.int32([2**31 - 1, 2**24 + 1, 8, 7, -(2**31)]),
    ),
    "updates": (updated, tensor(6, 2), tensor(2, 2), tensor(1, 2), tensor(2, 2)),
    "space to batch": (lambda x: tfl.space_to_batch_nd(x, [2, 3], [(1, 0), (0, 1)]), IMAGE),
    "batch to space": (lambda x: tfl.batch_to_space_nd(x, [2], [(1, 2)]), tensor(4, 3, 2)),
    "embedding lookup": (lambda ids: tfl.embedding_lookup(ids, random(5, 3)), IDS[0]),
    "loop": (recurrence, tensor(5, 4)),
    "branches": (branches, tensor(2, 3)),
}

FLAG, WHOLE = tensor(3, element=I32), tensor(3, element=I64)
PIXELS = TensorType(quantized_type(Quantization(U8, F32, (0.25,), (128,))), (1, 3))
REFUSED = {
    "GATHER takes no batch_dims": (
        lambda x: tfl.gather(x, [1, 0], axis=1, batch_dims=1),
        tensor(2, 3),
    ),
    "CAST does not take qui8": (lambda x: tfl.cast(x, element=F32), PIXELS),
    "does not run TOPK_V2; end the model before it": (
        lambda x: tfl.topk_v2.build([x, 2]).results,
        IMAGE,
    ),
    "does not run ARG_MAX; ask for output_type=tf.int32": (lambda x: tfl.arg_max(x, 1), IMAGE),
    "GATHER does not take i64; use int32": (lambda ids: tfl.gather(random(2, 3), ids), WHOLE),
    "takes no scalar; give inputs and outputs the shape": (tfl.tanh, tensor()),
    "takes no rank above 4": (tfl.tanh, tensor(2, 2, 2, 2, 2)),
    "needs sizes that do not depend on the data": (
        lambda x, shape: tfl.reshape(x, shape),
        tensor(6),
        FLAG,
    ),
    "does not run WHILE": (lambda x: recurrence(x, steps=10**6), tensor(5, 4)),
    "does not run IF": (lambda x: branches(x, lambda x: tfl.gather(x, [1, 0])), tensor(2, 3)),
    # Floats would round these integers.
    "ADD does not take i32": (lambda x: x + 1, FLAG),
    "SUB does not take i32": (lambda x, y: tfl.gather(random(9, 2), x - y), FLAG, FLAG),
    "SUB does not take i32$": (
        lambda x: tfl.equal(tfl.abs_(tfl.abs_(x - 2**22) - 2**22) - 2**22, 2**22),
        FLAG,
    ),
    "EQUAL does not take i32": (lambda x: tfl.equal(x, 2**24 + 1), FLAG),
}

PLAIN = {
    "convolution and pool": (
        lambda x: tfl.max_pool_2d(
            tfl.pad(tfl.relu(convolved(tfl.pad(x, BORDER))), BORDER), **WINDOW
        ),
        IMAGE,
    ),
    "upsampling an even size": (lambda x: upsampled(x, 8), tensor(1, 4, 4, 2)),
    "pooled and scaled": (lambda x: tfl.mean(x * random(2), [1, 2], keep_dims=False), IMAGE),
    "attention": (
        lambda x, y: tfl.softmax(tfl.batch_matmul(x, y)),
        tensor(1, 2, 3, 4),
        tensor(1, 2, 4, 3),
    ),
}


@pytest.fixture(autouse=True)
def for_gpu():
    with restricted_to("gpu"):
        yield


def check_fitted(body, *inputs):
    return check_conversion(body, *inputs, passes=(*FINISH, *CHECK_TARGET), dialect=tfl.DIALECT)


def unfitted(body, *inputs):
    module = build(body, *inputs, dialect=tfl.DIALECT)
    run_passes(module, ["tfl-protect-shared-memory"])
    return module


@pytest.mark.parametrize("name", FORMS)
def test_a_refused_form_is_replaced(name):
    case = FORMS[name]
    module = unfitted(*case)
    with pytest.raises(Error, match="GPU delegate"):
        run_passes(module, CHECK_TARGET)
    check_fitted(*case)


@pytest.mark.parametrize("name", PLAIN)
def test_what_the_delegate_runs_is_left_alone(name):
    before = LiteRT(to_bytes(unfitted(*PLAIN[name]))).ops
    assert check_fitted(*PLAIN[name]).ops == before


@pytest.mark.parametrize("cause", REFUSED)
def test_an_obstacle_is_named(cause, rewrite_checker):
    rewrite_checker.source_may_fail = True
    module = unfitted(*REFUSED[cause])
    with pytest.raises(Error, match=rf"\(1 node, 'node\d+'\): the GPU delegate.*{cause}"):
        run_passes(module, ["tfl-fit-target", *CHECK_TARGET])


def test_only_the_first_of_a_chain_of_integer_ops_is_named():
    module = unfitted(lambda x: -(x * x) + 1, FLAG)
    with pytest.raises(Error) as refusal:
        run_passes(module, ["tfl-fit-target", *CHECK_TARGET])
    assert str(refusal.value).splitlines()[1:] == [
        "  mul (1 node, 'node0'): the GPU delegate's MUL does not take i32"
    ]


def test_a_loop_fills_its_result_with_one_concatenation():
    assert check_fitted(recurrence, tensor(5, 4)).ops.count("CONCATENATION") == 1


def test_integers_in_floats_come_with_a_warning(caplog):
    check_fitted(*PLAIN["attention"])
    assert not caplog.text
    check_fitted(*FORMS["embedding"])
    assert caplog.text.count("without loss of precision") == 1


@pytest.mark.parametrize("op, expected", [(tfl.floor, np.floor), (tfl.ceil, np.ceil)])
def test_rounding_keeps_the_sign_of_zero(op, expected):
    x = np.float32([0.0, -0.0, 0.5, -0.5])
    module = unfitted(op, x)
    run_passes(module, ["tfl-fit-target"])
    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    runtime = Interpreter(model_content=to_bytes(module), experimental_op_resolver_type=kernels)
    assert runtime.get_signature_runner()(in0=x)["out0"].tobytes() == expected(x).tobytes()


def test_a_root_may_be_two_outputs():
    check_fitted(lambda x: [tfl.sqrt(x)] * 2, random(1, 3, low=1, high=2))


def test_a_table_is_joined_once_for_all_its_readers():
    def body(first, second):
        table = constant(random(5, 3))
        return tfl.gather(table, first) - tfl.gather(table, second)

    assert check_fitted(body, *IDS).ops.count("CONCATENATION") == 1
