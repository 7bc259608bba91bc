"""Which format `tf-layout-assignment` picks from the devices."""

import pytest

from tests.harness import body_of
from tests.harness.text import compare_functions, parse
from tflower import Error
from tflower.rewrite import run_passes


def gpus(*versions):
    metadata = " = #tf_type.gpu_device_metadata<cc_major = {}, cc_minor = 0>"
    entries = (
        f'"/device:GPU:{number}"' + (metadata.format(version) if version else "")
        for number, version in enumerate(versions)
    )
    return f'{{"/device:CPU:0", {", ".join(entries)}}}'


def conv(taps=2, stride=1):
    attributes = f'padding = "SAME", strides = [1, 1, {stride}, 1]'
    return "Conv2D", ["2x2x2x2xE", f"{taps}x{taps}x2x2xE"], 1, attributes


def norm(is_training):
    return "FusedBatchNormV3", ["2x2x2x2xE", *["2xf32"] * 4], 6, f"is_training = {is_training}"


BIAS = "BiasAdd", ["2x2x2x2xE", "2xE"], 1, "note"
POOL = "MaxPool", ["2x2x2x2xE"], 1, 'ksize = [1, 1, 1, 1], padding = "SAME", strides = [1, 1, 1, 1]'
GRADIENT = "FusedBatchNormGradV3", [*["2x2x2x2xE"] * 2, *["2xf32"] * 4], 5, "epsilon = 9.0 : f32"


def chosen(devices, op, element="f32", device=""):
    """The format that an op ends in from either start, or None if it keeps its own."""
    name, operands, count, attributes = op
    types = [f"tensor<{operand.replace('E', element)}>" for operand in operands]
    results = [f"tensor<*x{element}>", *["tensor<*xf32>"] * (count - 1)]
    ends = set()
    for start in ("NHWC", "NCHW"):
        text = f"""module attributes {{tf.devices = {devices}}} {{
          func.func @f({", ".join(f"%a{i}: {t}" for i, t in enumerate(types))}) -> {results[0]} {{
            %0:{count} = "tf.{name}"({", ".join(f"%a{i}" for i in range(len(types)))})
              {{data_format = "{start}", device = "{device}", {attributes}}}
              : ({", ".join(types)}) -> ({", ".join(results)})
            return %0#0 : {results[0]}
          }}
        }}"""
        module = parse(text)
        run_passes(module, ["tf-layout-assignment"])
        assert compare_functions(parse(text), module)
        ends |= {op.attrs["data_format"] for op in body_of(module) if "data_format" in op.attrs}
    return ends.pop() if len(ends) == 1 else None


@pytest.mark.parametrize(
    ("devices", "expected"),
    [
        ("[]", None),
        ('["/device:CPU:0", "/device:XLA_GPU:0"]', None),
        ('["/device:CPU:0", "/job:w/replica:0/task:0/device:GPU:0"]', "NCHW"),
        (gpus(6), "NCHW"),
    ],
)
def test_a_format_is_chosen_only_for_a_gpu(devices, expected):
    assert chosen(devices, conv()) == expected


@pytest.mark.parametrize("op", [conv(), norm("true"), GRADIENT])
@pytest.mark.parametrize(
    ("versions", "expected"), [((7,), "NHWC"), ((8, 7), "NHWC"), ((7, 6), "NCHW"), ((7, 0), "NCHW")]
)
def test_half_precision_wants_nhwc_if_every_gpu_has_tensor_cores(op, versions, expected):
    assert chosen(gpus(*versions), op, "f16") == expected


@pytest.mark.parametrize(
    ("device", "expected"),
    [
        ("/job:j/task:1", "NCHW"),
        ("/job:j/replica:0/task:0/device:GPU:0", "NCHW"),
        ("/job:j/replica:0/task:0/device:CPU:0", None),
        ("GPU", None),
    ],
)
def test_an_op_must_be_allowed_on_a_gpu(device, expected):
    assert chosen(gpus(7), conv(), device=device) == expected


@pytest.mark.parametrize(
    ("op", "element", "expected"),
    [
        (conv(taps=1), "f32", "NHWC"),
        (conv(taps=1, stride=2), "f32", "NCHW"),
        (conv(), "f64", None),
        (norm("true"), "f32", "NCHW"),
        (norm("false"), "f32", None),
        (BIAS, "f32", "NHWC"),
        (POOL, "f32", "NCHW"),
    ],
)
def test_each_op_has_its_own_preference(op, element, expected):
    assert chosen(gpus(7), op, element) == expected


@pytest.mark.parametrize("devices", ["3", '["gpu"]', "[1]"])
def test_malformed_devices_are_an_error(devices):
    with pytest.raises(Error, match=r"tf\.devices"):
        chosen(devices, conv())
