"""Short texts that stand for something huge, under the runner's limits of time and memory."""

import numpy as np
import pytest

from tflower.cli import main as command

V = "tensor<2xf32>"
OUTPUTS = ["out.tflite", "out.mlir"]


def function(name, *lines, result="%y", visibility="private"):
    body = "\n".join([*lines, f"return {result} : {V}"])
    return f"func.func {visibility} @{name}(%x: {V}, %c: tensor<i1>) -> {V} {{\n{body}\n}}\n"


def call(name, argument="%x", result="%y"):
    return f"{result} = func.call @{name}({argument}, %c) : ({V}, tensor<i1>) -> {V}"


def main(*lines, **options):
    return function("main", *lines, visibility="public", **options)


def negation(attributes="", location=""):
    return f'%y = "tf.Neg"(%x) {{{attributes}}} : ({V}) -> {V} {location}'


def branch(inner, name):
    """`inner` defines %y."""
    regions = (
        f'{{ {inner}\n"tf.Yield"({name}) : ({V}) -> () }}',
        f'{{ "tf.Yield"(%x) : ({V}) -> () }}',
    )
    return f'"tf.IfRegion"(%c) ({", ".join(regions)}) {{is_stateless = true}} : (tensor<i1>) -> {V}'


def nested_branches(depth):
    inner, name = negation(), "%y"
    for level in range(depth):
        inner, name = f"%y{level} = {branch(inner, name)}", f"%y{level}"
    return main(inner, result=name)


def chain_of_functions(count, link):
    links = [function(f"f{n}", *link(f"f{n + 1}")) for n in range(count)]
    return "".join([main(call("f0")), *links, function(f"f{count}", negation())])


def in_a_branch(name):
    return [f"%y = {branch(call(name, result='%z'), '%z')}"]


def twice(name):
    return [call(name, result="%z"), call(name, "%z")]


def aliases(count, value):
    return "#a0 = [1]\n" + "".join(f"#a{n + 1} = {value.format(f'#a{n}')}\n" for n in range(count))


def many_entries():
    entries = [function(f"entry{n}", call("f0"), visibility="public") for n in range(100)]
    return chain_of_functions(17, twice) + "".join(entries)


TEXTS = {
    "regions": (nested_branches(200), "nested more than 100 deep"),
    "lists": (main(negation(f"_a = {'[' * 10**5}{']' * 10**5}")), "nested more than 100 deep"),
    "dictionaries": (main(negation("_a = {" * 10**4)), "nested more than 100 deep"),
    "elements": (main(negation(f"_a = dense<{'[' * 999}1{']' * 999}> : {V}")), "more than 100"),
    "tensor types": (main(negation(f"_a = {'tensor<' * 10**4}")), "nested more than 100 deep"),
    "function types": (main(negation(f"_a = {'() -> (' * 10**4}")), "more than 100 deep"),
    "resources": (main(negation(f"_a = {'!tf_type.resource<' * 999}")), "more than 100 deep"),
    "quantized types": (main(negation(f"_a = {'!quant.uniform<i8:' * 9999}")), "than 100 deep"),
    "scales": (main(negation(f"_a = !quant.uniform<i8:f32:0, {'{' * 9999}")), "than 100 deep"),
    "locations": (main(negation("", f"loc({'fused[' * 10**4}")), "nested more than 100 deep"),
    "modules": ("module {" * 10**4, "nested more than 100 deep"),
    "rank": (main(negation(f"_a = tensor<{'1x' * 65}f32>")), "above the limit of 64"),
    "splat": (main(negation(f"_a = dense<1> : tensor<{2**49}xi8>")), "at most 281,474,976,710,656"),
    "deep aliases": (aliases(200, "[{0}]"), "written out, #a100 is nested more than 100 deep"),
    "doubling aliases": (aliases(99, "[{0}, {0}]"), "far longer than the whole text"),
    "uses of an alias": (
        aliases(15, "[{0}, {0}]") + main(negation(f"_a = [{', '.join(['#a15'] * 9999)}]")),
        "far longer than the whole text",
    ),
    "call tree": (chain_of_functions(60, twice), "over 2,000,000 ops"),
    "call trees": (many_entries(), "over 2,000,000 ops"),
    "recursion": (main(call("f")) + function("f", call("main")), "calls itself"),
    "recursion in a branch": (main(call("f")) + function("f", *in_a_branch("f")), "calls itself"),
    "calls in regions": (chain_of_functions(400, in_a_branch), "nested more than 100 deep"),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_past_a_limit_is_refused(name, refused):
    text, limit = TEXTS[name]
    assert limit in refused("in.mlir", text)


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize(
    "text",
    [
        pytest.param(nested_branches(95), id="regions"),
        pytest.param(chain_of_functions(95, in_a_branch), id="calls in regions"),
        pytest.param(chain_of_functions(1100, lambda name: [call(name)]), id="calls"),
        pytest.param(main(negation(f"_a = {'{a = ' * 95}1{'}' * 95}")), id="dictionaries"),
        pytest.param(
            "#a0 = loc(unknown)\n"
            + "".join(f"#a{n + 1} = loc(fused[#a{n}, #a{n}])\n" for n in range(2000))
            + main(negation("", "loc(#a2000)")),
            id="doubling locations",
        ),
    ],
)
def test_text_within_the_limits_converts(text, output, converted_size):
    assert converted_size("in.mlir", text, output) < 1 << 20


@pytest.mark.parametrize("kind", ["op", "type", "alias"])
def test_a_long_name_gives_a_short_message(kind, refused):
    name = "n" * 10**5
    line = {
        "op": name,
        "type": negation().replace("f32", f"!a.{name}", 1),
        "alias": negation(f"_a = #{name}"),
    }
    assert len(refused("in.mlir", main(line[kind]))) < 1500


def test_an_op_that_becomes_many_is_reported_once(refused):
    wide = f"tensor<{2**40}xi64>"
    text = main(f'%y = "tf.Div"(%x, %x) : ({V}, {V}) -> {V}').replace(V, wide)
    assert refused("in.mlir", text).count("error:") == 1


def test_endless_recursion_ends_a_run_with_an_error(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.mlir").write_text(main(call("main")))
    np.savez("in.npz", np.ones(2, np.float32), np.True_)
    assert command(["run", "in.mlir", "--input", "in.npz"]) == 1
    assert "nested deeper than Python's recursion limit" in capsys.readouterr().err
