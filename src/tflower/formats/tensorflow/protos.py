"""The parts of TensorFlow's protocol buffers that we read. Other fields are skipped."""

from functools import cache
from typing import Any, TypeAlias

Message: TypeAlias = Any

DATA_TYPES = (
    "INVALID FLOAT DOUBLE INT32 UINT8 INT16 INT8 STRING COMPLEX64 INT64 BOOL QINT8 QUINT8 QINT32 "
    "BFLOAT16 QINT16 QUINT16 UINT16 COMPLEX128 HALF RESOURCE VARIANT UINT32 UINT64 "
    "FLOAT8_E5M2 FLOAT8_E4M3FN FLOAT8_E4M3FNUZ FLOAT8_E4M3B11FNUZ FLOAT8_E5M2FNUZ INT4 UINT4 "
    "INT2 UINT2 FLOAT4_E2M1FN"
).split()
"""By number. The reference type of each is 100 higher."""
REFERENCE_OFFSET = 100

# A field is "name:number:type". After the type, * repeats it and | puts it in the message's oneof;
# a type in braces is a map from strings. Fields above 1000 are ours: see `parsing`.
SCHEMA = {
    "Dim": "size:1:int64",
    "TensorShapeProto": "dim:2:Dim* unknown_rank:3:bool",
    "TensorProto": "dtype:1:DataType tensor_shape:2:TensorShapeProto tensor_content:4:bytes "
    "float_val:5:float* double_val:6:double* int_val:7:int32* string_val:8:bytes* "
    "scomplex_val:9:float* int64_val:10:int64* bool_val:11:bool* dcomplex_val:12:double* "
    "half_val:13:int32* uint32_val:16:uint32* uint64_val:17:uint64* "
    "content_offset:1001:int64 content_size:1002:int64",
    "NameAttrList": "name:1:string attr:2:{AttrValue}",
    "ListValue": "s:2:bytes* i:3:int64* f:4:float* b:5:bool* type:6:DataType* "
    "shape:7:TensorShapeProto* func:9:NameAttrList*",
    "AttrValue": "list:1:ListValue| s:2:bytes| i:3:int64| f:4:float| b:5:bool| type:6:DataType| "
    "shape:7:TensorShapeProto| tensor:8:TensorProto| func:10:NameAttrList|",
    "NodeDef": "name:1:string op:2:string input:3:string* attr:5:{AttrValue}",
    "ArgDef": "name:1:string type:3:DataType type_attr:4:string number_attr:5:string "
    "type_list_attr:6:string",
    "AttrDef": "name:1:string default_value:3:AttrValue",
    "OpDef": "name:1:string input_arg:2:ArgDef* output_arg:3:ArgDef* attr:4:AttrDef*",
    "OpList": "op:1:OpDef*",
    "FunctionDef": "signature:1:OpDef node_def:3:NodeDef* ret:4:{string} attr:5:{AttrValue} "
    "control_ret:6:{string}",
    "FunctionDefLibrary": "function:1:FunctionDef*",
    "VersionDef": "producer:1:int32",
    "GraphDef": "node:1:NodeDef* library:2:FunctionDefLibrary versions:4:VersionDef",
    "TensorInfo": "name:1:string dtype:2:DataType tensor_shape:3:TensorShapeProto",
    "SignatureDef": "inputs:1:{TensorInfo} outputs:2:{TensorInfo}",
    "MetaInfoDef": "stripped_op_list:2:OpList tags:4:string*",
    "SaverDef": "restore_op_name:3:string",
    "NodeList": "value:1:string*",
    "Any": "value:2:bytes tensorflow_AssetFileDef:1001:AssetFileDef",
    "AnyList": "value:1:Any*",
    "CollectionDef": "node_list:1:NodeList any_list:5:AnyList",
    "AssetFileDef": "tensor_info:1:TensorInfo filename:2:string",
    "SavedConcreteFunction": "bound_inputs:2:int32*",
    "ObjectReference": "node_id:1:int32 local_name:2:string",
    "SavedBareConcreteFunction": "concrete_function_name:1:string",
    "SavedObject": "children:1:ObjectReference* bare_concrete_function:8:SavedBareConcreteFunction",
    "SavedObjectGraph": "nodes:1:SavedObject* concrete_functions:2:{SavedConcreteFunction}",
    "MetaGraphDef": "meta_info_def:1:MetaInfoDef graph_def:2:GraphDef saver_def:3:SaverDef "
    "collection_def:4:{CollectionDef} signature_def:5:{SignatureDef} "
    "asset_file_def:6:AssetFileDef* object_graph_def:7:SavedObjectGraph",
    "SavedModel": "saved_model_schema_version:1:int64 meta_graphs:2:MetaGraphDef*",
    "BundleHeaderProto": "num_shards:1:int32 endianness:2:int32",
    "Extent": "start:1:int64 length:2:int64|",
    "TensorSliceProto": "extent:1:Extent*",
    "BundleEntryProto": "dtype:1:DataType shape:2:TensorShapeProto shard_id:3:int32 offset:4:int64 "
    "size:5:int64 crc32c:6:fixed32 slices:7:TensorSliceProto*",
}


@cache
def _pool() -> Any:
    """Keras's reader shares TensorFlow's types, but seldom needs protobuf."""
    from tflower.formats.tensorflow.descriptors import build_pool

    data_types = {
        f"DT_{name}{suffix}": number + offset
        for suffix, offset in (("", 0), ("_REF", REFERENCE_OFFSET))
        for number, name in enumerate(DATA_TYPES)
    }
    return build_pool(SCHEMA, data_types)


@cache
def message_class(name: str) -> Any:
    from google.protobuf import message_factory

    return message_factory.GetMessageClass(_pool().FindMessageTypeByName(f"tf.{name}"))


def __getattr__(name: str) -> Any:
    """The class of each message, such as `protos.GraphDef`."""
    if name not in SCHEMA:
        raise AttributeError(f"there is no message {name!r}")
    return message_class(name)
