import re
import shutil
import subprocess
from pathlib import Path

import pytest

import tflower
from tests.formats.tensorflow.graphs import FLOAT, graph, node, placeholder, shape
from tests.harness import LiteRT
from tests.models import path_of
from tflower.cli import main

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-I."]
DUMP = """
#include <stdint.h>
#include <stdio.h>
#include "{header}"
#include "{header}"
int main(void) {{
  fwrite({name}_data, 1, {name}_size, stdout);
  return (uintptr_t){name}_data % 16 != 0 || sizeof {name}_data != {name}_size;
}}
"""
# As much of tflite-micro as a resolver uses. Each method prints what it adds.
RESOLVER = """
#include <stdio.h>
enum TfLiteStatus {{ kTfLiteOk, kTfLiteError }};
struct TFLMRegistration {{}};
#define TF_LITE_ENSURE_STATUS(call) if (call != kTfLiteOk) return kTfLiteError
#define METHOD(name) TfLiteStatus Add##name() {{ return AddCustom(#name, nullptr); }}
namespace tflite {{
template <unsigned capacity> struct MicroMutableOpResolver {{
  unsigned room = capacity;
  TfLiteStatus AddCustom(const char* name, const TFLMRegistration*) {{
    puts(name);
    return room-- ? kTfLiteOk : kTfLiteError;
  }}
  {methods}
}};
}}
"""
ADD_OPS = """
#include "model_op_resolver.h"
{kernels}
int main() {{
  model_op_resolver resolver;
  return model_add_ops(resolver) != kTfLiteOk || resolver.room;
}}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def output_of(program, *sources, standard="c++11"):
    Path("main.cc").write_text(program)
    compiler = ["g++"] if "++" in standard else ["gcc", "-xc"]
    subprocess.run([*compiler, f"-std={standard}", *STRICT, "main.cc", *sources], check=True)
    return subprocess.check_output("./a.out")


def ops_added(methods, kernels=""):
    header = Path("tensorflow/lite/micro/micro_mutable_op_resolver.h")
    header.parent.mkdir(parents=True)
    header.write_text(RESOLVER.format(methods=" ".join(f"METHOD({name})" for name in methods)))
    return output_of(ADD_OPS.format(kernels=kernels)).decode().splitlines()


def save(*nodes):
    Path("graph.pb").write_bytes(graph(*nodes).SerializeToString())
    return "graph.pb"


@pytest.mark.parametrize(
    "source, name, standard",
    [
        ("model.cc", "model", "c++11"),
        ("model.c", "model", "c11"),
        ("2 fast-modèle.v1.CPP", "model_2_fast_modu00e8le_v1", "c++17"),
    ],
)
def test_the_array_compiles_and_is_the_tflite_file(source, name, standard):
    tflower.convert(path_of("keras3_cnn"), source, verify=True)
    tflower.convert(path_of("keras3_cnn"), "model.tflite", target="micro")
    program = DUMP.format(header=Path(source).with_suffix(".h"), name=name)
    assert output_of(program, source, standard=standard) == Path("model.tflite").read_bytes()


def test_several_models_fit_in_one_program():
    names = {"语音": "u8bedu97f3", "图像": "u56feu50cf", "_a_": "a", "_A": "A", "-": "model"}
    for stem in names:
        tflower.convert(save(placeholder("x", 1), node("y", "Neg", "x")), f"{stem}.cc")
    includes = "".join(f'#include "{stem}.h"\n' for stem in names)
    prints = "".join(f"fwrite({name}_data + 4, 1, 4, stdout);" for name in names.values())
    program = f"#include <stdio.h>\n{includes}int main() {{ {prints} }}"
    assert output_of(program, *(f"./{stem}.cc" for stem in names)) == b"TFL3" * len(names)


def test_the_header_lists_every_input():
    names = [f"x{number}" for number in range(8)]
    inputs = [placeholder(name, 1) for name in names]
    tflower.convert(save(*inputs, node("y", "AddN", *names)), "model.cc")
    assert re.findall(r"input +'(x\d)", Path("model.h").read_text()) == names


def test_the_array_is_declared_aligned():
    tflower.convert(save(placeholder("x", 1), node("y", "Neg", "x")), "model.cc")
    # A compiler for a desktop would align so long an array anyway.
    assert "alignas(16) const unsigned char model_data[" in Path("model.cc").read_text()


def test_the_resolver_has_each_op_once_and_no_room_for_more():
    nodes = [
        placeholder("x", 2, 2, 2),
        node("a", "Tanh", "x"),
        node("b", "BatchMatMulV2", "a", "x"),
    ]
    tflower.convert(save(*nodes, node("c", "Tanh", "b")), "model.cc")
    assert ops_added(["BatchMatMul", "Tanh"]) == ["BatchMatMul", "Tanh"]


def test_the_resolver_has_the_ops_of_every_subgraph():
    tflower.convert(path_of("written_variable"), "model.cc", signature="accumulate")
    tflower.convert(
        path_of("written_variable"), "model.tflite", signature="accumulate", target="micro"
    )
    builtins = set(LiteRT(Path("model.tflite").read_bytes()).ops)
    methods = re.findall(r"resolver\.Add(\w+)", Path("model_op_resolver.h").read_text())
    assert "CallOnce" in methods
    assert {name.upper() for name in methods} == {code.replace("_", "") for code in builtins}


def test_names_from_the_model_stay_text():
    name, kind = '*/ "\n#error é\u202e ??/ \\', 'Odd"); exit(1); //\\'
    nodes = (
        placeholder(name, 1),
        node(f"{name}y", kind, name, T=FLOAT, _output_shapes={"list": {"shape": [shape(1)]}}),
    )
    tflower.convert(save(*nodes), "model.cc", allow_custom_ops=True)
    assert output_of(DUMP.format(header="model.h", name="model"), "model.cc")[4:8] == b"TFL3"
    kernel = "TFLMRegistration* Register_Odd_exit_1_() { return nullptr; }"
    assert ops_added([], kernel) == [kind]


def test_a_header_of_the_user_is_kept_and_ours_is_replaced(capsys):
    command = ["convert", save(placeholder("x", 1), node("y", "Neg", "x")), "-o", "model.cc"]
    assert [main(command), main(command)] == [0, 0]
    Path("model.h").write_text("int mine;")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(command) == 1
    assert "the header model.h, which tflower did not write" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "output, target, cause",
    [
        ("model.cc", "gpu", "it is for --target micro"),
        ('a"b.cc', None, "cannot include a header of such a name"),
        ("taken.cc", None, "taken_op_resolver.h: it is not a regular file"),
        ("x" * 250 + ".cc", None, "_op_resolver.h: File name too long"),
    ],
)
def test_a_refusal_writes_no_file(output, target, cause):
    Path("taken_op_resolver.h").mkdir()
    with pytest.raises(tflower.Error, match=cause):
        tflower.convert(path_of("keras3_cnn"), output, target=target)
    assert [path.name for path in Path().iterdir()] == ["taken_op_resolver.h"]


def test_a_header_that_links_to_the_source_is_refused():
    Path("model.h").symlink_to("model.cc")
    with pytest.raises(tflower.Error, match="links make one file of it and its headers"):
        tflower.convert(path_of("keras3_cnn"), "model.cc")
    assert not Path("model.cc").exists()
