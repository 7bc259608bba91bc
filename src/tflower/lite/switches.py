"""The lesser attributes of TensorFlow's converter, by what their values ask of us."""

from typing import Any, NamedTuple

NO_FLEX = "tflower writes no Flex ops"
NO_SPARSITY = "tflower stores no weights in a sparse form"
NO_GIVEN_RANGES = (
    "ranges come from training or from samples; set optimizations, and then "
    "representative_dataset or inference_input_type"
)
NO_DUMPS = "tflower has other passes; `tflower opt` prints and times them"


class Fixed(NamedTuple):
    """Any other value is refused, for this reason."""

    value: Any
    reason: str


def _fixed(value: Any, reason: str, names: str) -> dict[str, Fixed]:
    return dict.fromkeys(names.split(), Fixed(value, reason))


FIXED = {
    **_fixed(True, "tflower is not TOCO", "experimental_new_converter"),
    **_fixed(
        True,
        "tflower has only one quantizer",
        "experimental_new_quantizer experimental_new_dynamic_range_quantizer",
    ),
    **_fixed(
        None,
        "tflower has only one quantizer",
        """experimental_use_stablehlo_quantizer experimental_stablehlo_quantizer_config
        _experimental_quantization_options _experimental_tf_quantization_mode
        _experimental_calibrate_only _experimental_strict_qdq _experimental_qdq_conversion_mode""",
    ),
    **_fixed(False, "trained weights are stored in 8 bits", "_experimental_low_bit_qat"),
    **_fixed(False, NO_SPARSITY, "_experimental_sparsify_model"),
    **_fixed(False, f"{NO_FLEX}, and LiteRT has no assertion", "_experimental_preserve_assert_op"),
    **_fixed(
        False,
        "tflower has no such switch among its rewrites",
        """_experimental_disable_fuse_mul_and_fc _experimental_reduce_type_precision
        _experimental_unfold_large_splat_constant""",
    ),
    **_fixed(False, "tflower writes no such metadata", "serialize_debug_metadata"),
    **_fixed("UNSET", "tflower writes no such metadata", "model_origin_framework"),
    **_fixed(None, NO_GIVEN_RANGES, "quantized_input_stats default_ranges_stats"),
    **_fixed(2, "convert() gives a .tflite file, which is format 2", "output_format"),
    **_fixed(
        None,
        NO_DUMPS,
        """ir_dump_dir ir_dump_pass_regex ir_dump_func_regex enable_timing print_ir_before
        print_ir_after print_ir_module_scope elide_elementsattrs_if_larger""",
    ),
    **_fixed(
        None,
        "tflower draws no graphs; Netron opens its files",
        "dump_graphviz_dir dump_graphviz_video conversion_summary_dir",
    ),
}

FREE = {
    # They permit what we have no need of, or get around a limit that we do not have.
    "_experimental_lower_tensor_list_ops": True,
    "_experimental_default_to_single_batch_in_tensor_list_ops": False,
    "legalize_custom_tensor_list_ops": False,
    "_experimental_allow_all_select_tf_ops": False,
    "_experimental_enable_composite_direct_lowering": True,
    "_experimental_unsafe_fuse_dynamic_shaped_broadcast": False,
    "_experimental_unsafe_single_batch_rank_reduction": False,
    "canonicalizing_inf_as_min_max_float": True,
    "drop_control_dependency": True,
    "reorder_across_fake_quant": False,
    "change_concat_input_ranges": False,
    # They ask for what we do anyway, or wherever it is needed.
    "exclude_conversion_metadata": False,
    "_experimental_enable_dynamic_update_slice": False,
    "_experimental_guarantee_all_funcs_one_use": False,
    "_experimental_use_buffer_offset": False,
    "_experimental_variable_quantization": False,
}
"""Either value is honoured. These are the defaults."""

PER_TENSOR = (
    "_experimental_disable_per_channel",
    "_experimental_disable_per_channel_quantization_for_dense_layers",
)
"""Refused where weights become integers."""

FORBIDDING = {
    "experimental_enable_resource_variables": (True, "VAR_HANDLE"),
    "unfold_batchmatmul": (False, "BATCH_MATMUL"),
}
"""The default, and the op that the other value forbids. A file without that op honours it."""

DEFAULTS: dict[str, Any] = {
    **{name: fixed.value for name, fixed in FIXED.items()},
    **FREE,
    **dict.fromkeys(PER_TENSOR, False),
    **{name: default for name, (default, _) in FORBIDDING.items()},
    "_experimental_full_integer_quantization_bias_type": None,
    "experimental_lower_to_saved_model": True,
    "inference_type": "float32",
}
