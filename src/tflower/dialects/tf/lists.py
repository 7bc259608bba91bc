"""Lists of tensors. TF1's `TensorArray` ops are imported as these too."""

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.type_checks import with_kinds
from tflower.ir.attributes import result_element
from tflower.kernels import lists as k

EmptyTensorList = declare("EmptyTensorList", "element_shape max_num_elements", k.EMPTY)
TensorListReserve = declare(
    "TensorListReserve", "element_shape num_elements", with_kinds(k.RESERVE, "num_elements")
)
TensorListFromTensor = declare("TensorListFromTensor", "tensor element_shape", k.FROM_TENSOR)
TensorListScatterV2 = declare(
    "TensorListScatterV2",
    "tensor indices element_shape num_elements",
    with_kinds(k.SCATTER_ANEW, "indices num_elements"),
)
TensorListSplit = declare(
    "TensorListSplit", "tensor element_shape lengths", with_kinds(k.SPLIT, "lengths")
)

TensorListScatterIntoExistingList = declare(
    "TensorListScatterIntoExistingList", "items tensor indices", with_kinds(k.SCATTER, "indices")
)
TensorListSetItem = declare(
    "TensorListSetItem",
    "items index item",
    with_kinds(k.SET, "index"),
    resize_if_index_out_of_bounds=False,
)
TensorListPushBack = declare("TensorListPushBack", "items item", k.PUSH)
TensorListResize = declare("TensorListResize", "items size", with_kinds(k.RESIZE, "size"))
TensorListPopBack = declare(
    "TensorListPopBack",
    "items element_shape",
    k.POP,
    "output_handle tensor",
    element_dtype=result_element(index=1),
)

TensorListGetItem = declare(
    "TensorListGetItem",
    "items index element_shape",
    with_kinds(k.GET, "index"),
    element_dtype=result_element(),
)
TensorListGather = declare(
    "TensorListGather",
    "items indices element_shape",
    with_kinds(k.GATHER, "indices"),
    element_dtype=result_element(),
)
TensorListStack = declare(
    "TensorListStack",
    "items element_shape",
    k.STACK,
    element_dtype=result_element(),
    num_elements=-1,
)
TensorListConcatV2 = declare(
    "TensorListConcatV2",
    "items element_shape leading_dims",
    k.CONCAT,
    "tensor lengths",
    element_dtype=result_element(),
)
TensorListLength = declare("TensorListLength", "items", k.LENGTH)
TensorListElementShape = declare(
    "TensorListElementShape",
    "items",
    with_kinds(k.ITEM_SHAPE, "shape_type"),
    shape_type=result_element(),
)
