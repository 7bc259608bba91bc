import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import tflower
from tests.formats.tensorflow.graphs import FLOAT, graph, node, placeholder
from tests.formats.tflite.files import unpacked
from tests.harness import LiteRT, random
from tflower.cli import main
from tflower.experimental import Const, Plugin, Val, Value, tf, tfl
from tflower.rewrite import observing

PAGE = (Path(__file__).parents[1] / "docs" / "extending.md").read_text()
BLOCKS = dict(re.findall(r"```(\w+)\n(.*?)```", PAGE.partition("## Keras layers")[0], re.DOTALL))
NEGATION = BLOCKS["mlir"].replace("Addons>Mish", "Neg")
START = "from tflower.experimental import *\nplugin = Plugin()\n"
FOLDING = (
    "Op = plugin.op('a.b', 'x', kernel=lambda x: {})\nplugin.rule(tf.Neg)(lambda x: x * Op(2.0))"
)


@pytest.fixture(autouse=True)
def example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mish.py").write_text(BLOCKS["python"])
    Path("model.mlir").write_text(BLOCKS["mlir"])
    Path("negation.mlir").write_text(NEGATION)


def written():
    return LiteRT(Path("model.tflite").read_bytes())


def mish(x):
    return x * np.tanh(np.log1p(np.exp(x)))


def test_the_documented_example(capsys):
    optimize, convert = (shlex.split(line)[1:] for line in BLOCKS["sh"].splitlines())
    assert main(optimize) == 0
    assert re.findall(r'"(tf\.\w+)"', capsys.readouterr().out) == [
        "tf.Softplus",
        "tf.Tanh",
        "tf.Mul",
    ]
    assert main(convert) == 0
    assert "'tfl.tanh': 1" in capsys.readouterr().out
    x = random(3, 4)
    written().check({"input_0": x}, {"output_0": mish(x)})


def test_a_graph_def_converts_with_the_plugin_and_only_with_it():
    nodes = [placeholder("x", 4), node("y", "Addons>Mish", "x", T=FLOAT)]
    Path("graph.pb").write_bytes(graph(*nodes).SerializeToString())
    for _ in range(2):
        tflower.convert("graph.pb", "model.tflite", plugins=["mish.py", Path("./mish.py")])
        x = random(4)
        written().check({"x": x}, {"y": mish(x)})
        with pytest.raises(tflower.Error, match="Addons>Mish"):
            tflower.convert("graph.pb", "model.tflite")


def test_an_op_with_a_kernel_folds_and_a_pass_takes_options(capsys):
    Path("own.py").write_text(
        START + "plugin.op('acme.scale', 'x', kernel=lambda x, by: x * by, by=int)\n"
        "@plugin.module_pass('label')\n"
        "def label(module, *, text='', loud=0.0):\n"
        "    module.attrs['acme.label'] = text.upper() if loud > 0.25 else text\n"
    )
    Path("in.mlir").write_text(
        "func.func @f() -> tensor<i32> {\n %k = arith.constant dense<3> : tensor<i32>\n"
        '%0 = "acme.scale"(%k) {by = 5} : (tensor<i32>) -> tensor<i32>\n return %0 : tensor<i32>}'
    )
    flags = ["--canonicalize", "--label=text='a b' loud=.5", "--plugin", "own.py"]
    assert main(["opt", "in.mlir", *flags]) == 0
    out = capsys.readouterr().out
    assert 'acme.label = "A B"' in out
    assert "dense<15>" in out
    assert "acme.scale" not in out


def test_a_plugin_object_rewrites_tfl_ops():
    plugin = Plugin()
    plugin.rule(tfl.neg)(lambda x: x * -1.0)
    plugin.rule(tf.Mul(Val.a, Const.k))(lambda a, k: None)
    tflower.convert("negation.mlir", "model.tflite", plugins=[plugin])
    assert written().ops == ["MUL"]


def test_a_rule_can_make_a_custom_op():
    plugin = Plugin()

    @plugin.rule(tf.Neg)
    def use_own_kernel(x):
        attrs = {"custom_code": "Negate", "custom_option": b""}
        return tfl.custom.build([x], attrs, results=[Value(x.element, x.shape)]).results

    Path("graph.pb").write_bytes(
        graph(placeholder("x", 4), node("y", "Neg", "x")).SerializeToString()
    )
    with observing(None):
        tflower.convert("graph.pb", "model.tflite", plugins=[plugin])
    (code,) = unpacked(Path("model.tflite").read_bytes()).operatorCodes
    assert code.customCode == b"Negate"


def test_a_plugins_op_takes_the_place_of_ours():
    plugin = Plugin()
    plugin.rule(plugin.op("tf.Neg", "x", kernel=np.negative))(lambda x: tf.Sub(0, x))
    tflower.convert("negation.mlir", "model.tflite", plugins=[plugin])
    assert written().ops == ["SUB"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = 1", "bad.py: it must make a tflower.experimental.Plugin"),
        ("def f(:", "bad.py:1: invalid syntax"),
        ("import no_such_module", "bad.py:1: ModuleNotFoundError"),
        (START + "plugin.op('Mish', 'x')", "needs a dialect in its name"),
        (START + "plugin.op('func.call', 'x')", "cannot add ops to the dialect func"),
        (START + "plugin.op('tf.Addons>Mish', 'x')", "two plugins declare the op"),
        (START + "plugin.module_pass('cse')(lambda m: None)", "the pass 'cse', which exists"),
        (START + "plugin.module_pass('a', after='b')(lambda m: None)", "runs no pass 'b'"),
        (START + "plugin.module_pass(lambda m: None)", "module_pass needs a name"),
        (START + "plugin.module_pass('a', after='cse')(lambda: 0)", "the pass a: TypeError"),
        (
            START + "plugin.module_pass('a', after='cse')(lambda m: m.body.walk()[0].erase())",
            "uses a value that is not defined",
        ),
        (START + "plugin.op('tf.Neg', 'x', infer=lambda x: 3)", "infer of tf.Neg cannot give 3"),
        (START + "plugin.op('tf.Neg', 'x', infer=lambda x: x.oops)", "bad.py:3: AttributeError"),
        (START + "plugin.op('tf.Neg', 'x', infer=lambda x: 0, k=1)", "keyword argument 'k'"),
        (START + FOLDING.format("None"), "the kernel of a.b cannot give None"),
        (START + FOLDING.format("x + ''"), "the kernel of a.b: bad.py:3: "),
        (START + "plugin.rule(tf.Neg)(lambda op: op.result)", "gives the op's own result"),
        (START + "plugin.rule(tf.Neg)(lambda y: y)", "takes 'y', but its pattern gives 'op', 'x'"),
        (START + "plugin.rule(tf.Neg)(lambda x: 1 / 0)", "bad.py:3: ZeroDivisionError"),
        (START + "plugin.rule(tf.Neg)(lambda x: 1.0)", "gives a float, not values"),
        (START + "plugin.rule(tf.Neg)(lambda x: [x, x])", "gives 2 values, not 1"),
        (START + "plugin.rule(tf.Neg)(lambda x: tf.Shape(x))", "would replace tensor<?x4xf32>"),
    ],
)
def test_a_faulty_plugin_gets_a_short_error(code, message, capsys):
    Path("bad.py").write_text(code)
    plugins = ["--plugin", "mish.py", "--plugin", "bad.py"]
    assert main(["convert", "negation.mlir", "-o", "model.tflite", *plugins]) == 1
    assert message in capsys.readouterr().err
    assert not Path("model.tflite").exists()


def test_a_missing_plugin():
    with pytest.raises(tflower.Error, match=r"nowhere\.py: there is no such plugin file"):
        tflower.convert("model.mlir", "model.tflite", plugins="nowhere.py")
