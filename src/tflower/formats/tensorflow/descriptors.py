"""Telling protobuf of the messages in `protos`."""

from collections.abc import Mapping

from google.protobuf import descriptor_pb2, descriptor_pool

_Field = descriptor_pb2.FieldDescriptorProto


def _add_field(message: descriptor_pb2.DescriptorProto, spec: str) -> None:
    name, number, kind = spec.split(":")
    field = message.field.add(name=name, number=int(number), label=_Field.LABEL_OPTIONAL)
    if kind.endswith(("*", "}")):
        field.label = _Field.LABEL_REPEATED
    elif kind.endswith("|"):
        if not message.oneof_decl:
            message.oneof_decl.add(name="value")
        field.oneof_index = 0
    if kind.endswith("}"):
        entry = message.nested_type.add(name=f"{name.title().replace('_', '')}Entry")
        entry.options.map_entry = True
        _add_field(entry, "key:1:string")
        _add_field(entry, f"value:2:{kind[1:-1]}")
        kind = entry.name
    kind = kind.rstrip("*|")
    if kind.islower():
        field.type = getattr(_Field, f"TYPE_{kind.upper()}")
    else:
        field.type = _Field.TYPE_ENUM if kind == "DataType" else _Field.TYPE_MESSAGE
        field.type_name = kind


def build_pool(
    schema: Mapping[str, str], data_types: Mapping[str, int]
) -> descriptor_pool.DescriptorPool:
    file = descriptor_pb2.FileDescriptorProto(name="tflower.proto", package="tf", syntax="proto3")
    data_type = file.enum_type.add(name="DataType")
    for name, number in data_types.items():
        data_type.value.add(name=name, number=number)
    for name, fields in schema.items():
        message = file.message_type.add(name=name)
        for spec in fields.split():
            _add_field(message, spec)
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return pool
