import pytest
from tensorboard.compat.proto import meta_graph_pb2, types_pb2

from tflower.formats.tensorflow import protos

# TensorBoard has no copy of these. The models in tests/models are their check.
NOT_IN_TENSORBOARD = {
    "SavedModel",
    "BundleHeaderProto",
    "BundleEntryProto",
    "TensorSliceProto",
    "Extent",
}
OUR_OWN_FIELDS = {"content_offset", "content_size", "tensorflow_AssetFileDef"}


def matching_messages():
    """Pairs of our message and TensorBoard's, found by following our fields from the top."""
    ours = protos.message_class("MetaGraphDef").DESCRIPTOR
    pairs = {(ours, meta_graph_pb2.MetaGraphDef.DESCRIPTOR): None}
    todo = list(pairs)
    for ours, theirs in todo:
        for field in ours.fields:
            if field.message_type and field.name not in OUR_OWN_FIELDS:
                pair = field.message_type, theirs.fields_by_name[field.name].message_type
                if pair not in pairs:
                    pairs[pair] = todo.append(pair)
    return todo


def form(field):
    return field.number, field.type, field.is_repeated


@pytest.mark.parametrize("ours, theirs", matching_messages(), ids=lambda message: message.name)
def test_fields_have_tensorflows_numbers_and_types(ours, theirs):
    fields = {f.name: form(f) for f in ours.fields if f.name not in OUR_OWN_FIELDS}
    assert fields == {name: form(theirs.fields_by_name[name]) for name in fields}
    own = {field.number for field in ours.fields if field.name in OUR_OWN_FIELDS}
    assert own.isdisjoint(theirs.fields_by_number)


def test_every_message_that_tensorboard_has_is_compared():
    assert (
        protos.SCHEMA.keys() - {ours.name for ours, _ in matching_messages()} == NOT_IN_TENSORBOARD
    )


def test_data_types_have_tensorflows_numbers():
    ours = protos.TensorProto.DESCRIPTOR.fields_by_name["dtype"].enum_type.values
    assert dict(types_pb2.DataType.items()).items() <= {v.name: v.number for v in ours}.items()
