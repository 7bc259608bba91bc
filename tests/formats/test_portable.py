import pytest
from jax.interpreters.mlir import make_ir_context
from jaxlib.mlir.dialects import stablehlo

import tflower
from tflower.dialects import func
from tflower.formats.mlir import parse_model
from tflower.formats.portable import read_portable, write_portable
from tflower.ir.locations import Source

TEXT = """
func.func @main(%x: tensor<?x2xf32>) -> tensor<?x2xf32>
    attributes {tf.entry_function = {inputs = "größe", outputs = "y:1"}} {
  %0 = "stablehlo.tan"(%x) : (tensor<?x2xf32>) -> tensor<?x2xf32> loc("layer/Tan")
  return %0 : tensor<?x2xf32>
}
"""


def written(tmp_path, text=TEXT):
    path = tmp_path / "model.mlirbc"
    with path.open("wb") as file:
        write_portable(parse_model(Source("model.mlir", text)), file)
    return path


def test_an_artifact_has_an_old_version_and_upstream_reads_it(tmp_path):
    content = written(tmp_path).read_bytes()
    assert b"StableHLO_v1.4.0" in content[:32]
    assert "stablehlo.tan" in str(
        stablehlo.deserialize_portable_artifact(make_ir_context(), content)
    )


def test_the_same_model_gives_the_same_bytes(tmp_path):
    assert written(tmp_path).read_bytes() == written(tmp_path).read_bytes()


def test_names_survive(tmp_path):
    (main,) = func.entries(read_portable(written(tmp_path)))
    assert (*main.attrs["input_names"], *main.attrs["output_names"]) == ("größe", "y:1")
    assert main.regions[0].first.location.name == "layer/Tan"
    assert main.regions[0].arguments[0].type.shape == (None, 2)


def test_an_op_that_upstream_lacks_is_refused_by_name(tmp_path, capfd):
    with pytest.raises(
        tflower.Error, match=r"StableHLO 1\.4\.0: node 'layer/Tan': .*stablehlo\.cot"
    ):
        written(tmp_path, TEXT.replace("stablehlo.tan", "stablehlo.cot"))
    assert not capfd.readouterr().err


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda content: b"", "not a portable artifact"),
        (lambda content: TEXT.encode(), "not a portable artifact"),
        (lambda content: content[:100], "jaxlib cannot read it: .*bytes"),
        (lambda content: content.replace(b"v1.4.0", b"v9.4.0"), r"9\.4\.0.*upgrade jax"),
    ],
)
def test_a_damaged_file_is_refused(damage, message, tmp_path, capfd):
    path = written(tmp_path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(tflower.Error, match=message):
        read_portable(path)
    assert not capfd.readouterr().err
