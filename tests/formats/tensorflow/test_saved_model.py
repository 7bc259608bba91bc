import shutil

import numpy as np
import pytest

from tests.formats.tensorflow.graphs import FLOAT, call, callee, const, function, node
from tests.models import calls_of, path_of
from tflower.formats.tensorflow import protos
from tflower.formats.tensorflow.bundle import Bundle

BRANCHES = {"then_branch": callee("bump"), "else_branch": callee("bump")}


@pytest.fixture
def edited(copy_of):
    """A copy of a model, after a change to its SavedModel message."""

    def edit(name, change):
        file = copy_of(name) / "saved_model.pb"
        model = protos.SavedModel.FromString(file.read_bytes())
        change(model)
        file.write_bytes(model.SerializeToString())
        return file.parent

    return edit


def add_nodes(model, *nodes):
    for new in nodes:
        model.meta_graphs[0].graph_def.node.add().ParseFromString(new.SerializeToString())


def signature(model):
    return model.meta_graphs[0].signature_def["serving_default"]


def initialiser(*nodes):
    def change(model):
        add_nodes(model, *nodes, node("main", "NoOp", f"^{nodes[-1].name}"))
        model.meta_graphs[0].collection_def["saved_model_main_op"].node_list.value.append("main")

    return change


def test_the_graph_tagged_serve_is_chosen(edited, convert):
    def change(model):
        model.meta_graphs.add().CopyFrom(model.meta_graphs[0])
        model.meta_graphs[0].meta_info_def.tags.append("gpu")
        model.meta_graphs[0].ClearField("graph_def")

    convert(edited("tf1_sharded", change)).check(*calls_of("tf1_sharded")["serving_default"])


def retag(model):
    model.meta_graphs[0].meta_info_def.tags[:] = ["train"]
    model.meta_graphs.add().meta_info_def.tags.append("eval")


@pytest.mark.parametrize(
    "change, cause",
    [
        (retag, "their tags are 'train', 'eval'"),
        (lambda model: model.ClearField("meta_graphs"), "has no graph"),
        (lambda model: model.meta_graphs[0].ClearField("signature_def"), "has no signatures"),
        (lambda model: model.meta_graphs[0].ClearField("saver_def"), "'w0' has no value in the"),
        (lambda model: signature(model).inputs["x"].ClearField("name"), "'x' is a sparse or"),
        (lambda model: signature(model).ClearField("inputs"), "need the placeholder 'features'"),
    ],
)
def test_an_incomplete_model_is_refused(change, cause, edited, refusal):
    assert cause in refusal(edited("tf1_sharded", change))


@pytest.mark.parametrize(
    "name, nodes",
    [
        ("tf1_ref_variables", [node("set", "Assign", "b0", "b1")]),
        ("tf1_resource_variables", [call("set", "anything", "b0")]),
        (
            "tf1_resource_variables",
            [node("alias", "Identity", "b0"), node("set", "AssignVariableOp", "alias", "b0")],
        ),
    ],
)
def test_a_variable_that_loading_overwrites_is_refused(name, nodes, edited, refusal):
    assert "'b0' is set by the model's initialiser" in refusal(edited(name, initialiser(*nodes)))


def test_an_initialiser_may_read_a_variable(edited, convert):
    model = edited("tf1_ref_variables", initialiser(node("peek", "Identity", "b0")))
    convert(model).check(*calls_of("tf1_ref_variables")["serving_default"])


def test_an_unknown_write_through_a_reference_is_never_dropped(edited, refusal):
    def change(model):
        add_nodes(
            model,
            const("step", [1, 1, 1, 1]),
            node("write", "ApplyStep", "b0", "step"),
            node("written", "Identity", "write"),
            node("after", "Identity", signature(model).outputs["y"].name, "^written"),
        )
        signature(model).outputs["y"].name = "after:0"

    assert "ApplyStep (1 node, 'write')" in refusal(edited("tf1_ref_variables", change))


def test_a_handle_is_not_a_number(edited, refusal):
    def change(model):
        add_nodes(model, node("y", "Log1p", "b0"))
        signature(model).outputs["y"].name = "y:0"

    assert "handle in place of a tensor" in refusal(edited("tf1_resource_variables", change))


def test_a_variable_in_a_function_does_not_take_its_namesakes_value(edited, refusal):
    def change(model):
        nodes = [
            node("b0", "VarHandleOp", dtype={"type": "DT_FLOAT"}),
            node("read", "ReadVariableOp", "b0:resource:0", dtype={"type": "DT_FLOAT"}),
        ]
        local = function("f", "", nodes, {"y": "read:value:0"}).SerializeToString()
        model.meta_graphs[0].graph_def.library.function.add().ParseFromString(local)
        add_nodes(model, call("call", "f"))
        signature(model).outputs["y"].name = "call:0"

    assert "made inside a function" in refusal(edited("tf1_resource_variables", change))


def test_a_checkpoint_of_other_shapes_is_refused(edited, refusal):
    def change(model):
        (bias,) = (node for node in model.meta_graphs[0].graph_def.node if node.name == "b0")
        bias.attr["shape"].shape.dim[0].size = 1

    assert "the checkpoint holds f32 [4] for it" in refusal(edited("tf1_ref_variables", change))


@pytest.mark.parametrize(
    "name, other, cause",
    [
        ("keras3_cnn", "several_signatures", "has no value in the checkpoint"),
        ("tf1_sharded", "tf1_partitioned", "variables.index has no readable entry 'w0'"),
    ],
)
def test_another_models_checkpoint_is_refused(name, other, cause, copy_of, refusal):
    model = copy_of(name)
    shutil.copytree(path_of(other) / "variables", model / "variables", dirs_exist_ok=True)
    assert cause in refusal(model)


@pytest.mark.parametrize(
    "caller, is_written",
    [
        (node("run", "bump", "b0"), True),
        (node("run", "StatefulPartitionedCall", "b0", f=callee("bump")), True),
        (node("run", "If", "yes", "b0", **BRANCHES), True),
        (node("run", "If", "yes", "b0", **BRANCHES, _lower_using_switch_merge=True), False),
        (call("run", "bump", "b0"), False),
    ],
)
def test_a_write_that_nothing_waits_for_runs_as_in_tensorflow(caller, is_written, edited, convert):
    nodes = [const("new", [7] * 4), node("write", "AssignVariableOp", "v", "new:output:0")]
    bump = function("bump", "v", nodes, {"y": "new:output:0"})

    def change(model):
        library = model.meta_graphs[0].graph_def.library
        library.function.add().ParseFromString(bump.SerializeToString())
        read = node("after", "ReadVariableOp", "b0", "^run", dtype=FLOAT)
        add_nodes(model, const("yes", True, bool), caller, read)
        signature(model).outputs["y"].name = "after:0"

    saved = Bundle(path_of("tf1_resource_variables") / "saved_model.pb").tensor("b0").array()
    inputs, _ = calls_of("tf1_resource_variables")["serving_default"]
    expected = np.full(4, 7, np.float32) if is_written else saved
    convert(edited("tf1_resource_variables", change)).check(inputs, {"y": expected})
