// RUN: tflower opt %s --split-input-file --verify-diagnostics

func.func @raw_layout(%a: tensor<1x2x7xf32>, %b: tensor<5x2x4xf32>) {
  %0 = "stablehlo.convolution"(%a, %b) <{batch_group_count = 1 : i64, feature_group_count = 1 : i64, dimension_numbers = #stablehlo.conv<raw input_batch_dimension = 0, input_feature_dimension = 1, input_spatial_dimensions = [2], kernel_input_feature_dimension = 1, kernel_output_feature_dimension = 0, kernel_spatial_dimensions = [2], output_batch_dimension = 0, output_feature_dimension = 2, output_spatial_dimensions = [1]>}> : (tensor<1x2x7xf32>, tensor<5x2x4xf32>) -> tensor<1x4x5xf32>
  return
}
func.func @complex_fft_of_any_length(%a: tensor<4xcomplex<f32>>) {
  %0 = stablehlo.fft %a, type = FFT, length = [9] : (tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
  return
}
func.func @sizes_may_be_more_or_less_known(%a: tensor<?x2xf32>, %b: tensor<3x?xf32>) {
  %0 = stablehlo.add %a, %b : (tensor<?x2xf32>, tensor<3x?xf32>) -> tensor<?x?xf32>
  return
}
func.func @scalar_bounds(%a: tensor<f32>, %b: tensor<2xf32>, %c: tensor<f32>) {
  %0 = stablehlo.clamp %a, %b, %c : (tensor<f32>, tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return
}
func.func @narrow_integers(%a: tensor<2xi4>, %b: tensor<2xi4>) {
  %0 = stablehlo.add %a, %b : (tensor<2xi4>, tensor<2xi4>) -> tensor<2xi4>
  return
}
func.func @empty_padding(%a: tensor<0xf32>, %b: tensor<f32>) {
  %0 = stablehlo.pad %a, %b, low = [1], high = [0], interior = [5] : (tensor<0xf32>, tensor<f32>) -> tensor<1xf32>
  return
}
func.func @window_that_never_fits(%a: tensor<1x1x2xf32>, %b: tensor<3x2x2xf32>) {
  %0 = stablehlo.convolution(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x2xf32>, tensor<3x2x2xf32>) -> tensor<1x0x2xf32>
  return
}
func.func @wider_total(%a: tensor<2xf32>, %b: tensor<f32>) {
  %0 = "stablehlo.reduce"(%a, %b) <{dimensions = array<i64: 0>}> ({
  ^bb0(%e0: tensor<f64>, %e1: tensor<f64>):
    stablehlo.return %e0 : tensor<f64>
  }) : (tensor<2xf32>, tensor<f32>) -> tensor<f64>
  return
}
func.func @mixed_product(%a: tensor<2xi8>, %b: tensor<2xui8>) {
  %0 = stablehlo.dot %a, %b : (tensor<2xi8>, tensor<2xui8>) -> tensor<i32>
  return
}
func.func @bits_of_a_byte(%a: tensor<i8>) {
  %0 = stablehlo.bitcast_convert %a : (tensor<i8>) -> tensor<8xi1>
  return
}
func.func @shape_of_indices(%a: tensor<?xf32>, %b: tensor<2xindex>) {
  %0 = stablehlo.dynamic_reshape %a, %b : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x2xf32>
  return
}
func.func @bounds_of_indices(%a: tensor<4xf32>, %b: tensor<1xindex>, %c: tensor<1xindex>, %d: tensor<1xindex>) {
  %0 = stablehlo.real_dynamic_slice %a, %b, %c, %d : (tensor<4xf32>, tensor<1xindex>, tensor<1xindex>, tensor<1xindex>) -> tensor<?xf32>
  return
}
func.func @scatter_into_nothing(%a: tensor<0x3xf32>, %b: tensor<2x1xi32>, %c: tensor<2x3xf32>) {
  %0 = "stablehlo.scatter"(%a, %b, %c) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>):
    stablehlo.return %e0 : tensor<f32>
  }) : (tensor<0x3xf32>, tensor<2x1xi32>, tensor<2x3xf32>) -> tensor<0x3xf32>
  return
}

// -----

func.func @no_broadcasting(%a: tensor<2xf32>, %b: tensor<1xf32>) {
  // expected-error@+1 {{shapes [2] and [1] must be equal}}
  %0 = stablehlo.add %a, %b : (tensor<2xf32>, tensor<1xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @one_element_type(%a: tensor<2xf32>, %b: tensor<2xf16>) {
  // expected-error@+1 {{its inputs have different types, f32 and f16}}
  %0 = stablehlo.add %a, %b : (tensor<2xf32>, tensor<2xf16>) -> tensor<2xf32>
  return
}

// -----

func.func @result_type(%a: tensor<2xf32>) {
  // expected-error@+1 {{gives f32 [2], not tensor<3xf32>}}
  %0 = stablehlo.negate %a : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @floats_only(%a: tensor<2xi32>) {
  // expected-error@+1 {{is not defined for i32}}
  %0 = stablehlo.floor %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

func.func @no_booleans(%a: tensor<2xi1>, %b: tensor<2xi1>) {
  // expected-error@+1 {{is not defined for i1}}
  %0 = stablehlo.subtract %a, %b : (tensor<2xi1>, tensor<2xi1>) -> tensor<2xi1>
  return
}

// -----

func.func @bits_only(%a: tensor<2xf32>) {
  // expected-error@+1 {{is not defined for f32}}
  %0 = stablehlo.not %a : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @integers_only(%a: tensor<2xi1>, %b: tensor<2xi1>) {
  // expected-error@+1 {{is not defined for i1}}
  %0 = stablehlo.shift_left %a, %b : (tensor<2xi1>, tensor<2xi1>) -> tensor<2xi1>
  return
}

// -----

func.func @signed_abs(%a: tensor<2xui8>) {
  // expected-error@+1 {{is not defined for ui8}}
  %0 = stablehlo.abs %a : (tensor<2xui8>) -> tensor<2xui8>
  return
}

// -----

func.func @signed_sign(%a: tensor<2xui8>) {
  // expected-error@+1 {{is not defined for ui8}}
  %0 = stablehlo.sign %a : (tensor<2xui8>) -> tensor<2xui8>
  return
}

// -----

func.func @abs_is_real(%a: tensor<2xcomplex<f32>>) {
  // expected-error@+1 {{gives f32 [2], not tensor<2xcomplex<f32>>}}
  %0 = stablehlo.abs %a : (tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>>
  return
}

// -----

func.func @complex_parts(%a: tensor<2xf16>, %b: tensor<2xf16>) {
  // expected-error@+1 {{makes complex numbers of f32 or f64, not of f16}}
  %0 = stablehlo.complex %a, %b : (tensor<2xf16>, tensor<2xf16>) -> tensor<2xcomplex<f32>>
  return
}

// -----

func.func @compare_result(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error@+1 {{gives i1 [2], not tensor<2xf32>}}
  %0 = stablehlo.compare EQ, %a, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @select_condition(%a: tensor<2xi8>, %b: tensor<2xf32>, %c: tensor<2xf32>) {
  // expected-error@+1 {{its condition must be boolean, not i8}}
  %0 = stablehlo.select %a, %b, %c : (tensor<2xi8>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @select_shape(%a: tensor<1xi1>, %b: tensor<2xf32>, %c: tensor<2xf32>) {
  // expected-error@+1 {{shapes [2] and [1] must be equal}}
  %0 = stablehlo.select %a, %b, %c : (tensor<1xi1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @clamp_shape(%a: tensor<3xf32>, %b: tensor<2xf32>, %c: tensor<f32>) {
  // expected-error@+1 {{shapes [2] and [3] must be equal}}
  %0 = stablehlo.clamp %a, %b, %c : (tensor<3xf32>, tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return
}

// -----

func.func @convert_shape(%a: tensor<2xf32>) {
  // expected-error@+1 {{gives i8 [2], not tensor<3xi8>}}
  %0 = stablehlo.convert %a : (tensor<2xf32>) -> tensor<3xi8>
  return
}

// -----

func.func @bitcast_parts(%a: tensor<3xi8>) {
  // expected-error@+1 {{needs a last size of 4 to make f32 from tensor<3xi8>}}
  %0 = stablehlo.bitcast_convert %a : (tensor<3xi8>) -> tensor<f32>
  return
}

// -----

func.func @bitcast_complex(%a: tensor<complex<f32>>) {
  // expected-error@+1 {{cannot make f64 from complex<f32>, as only one is complex}}
  %0 = stablehlo.bitcast_convert %a : (tensor<complex<f32>>) -> tensor<f64>
  return
}

// -----

func.func @exponent_bits(%a: tensor<f32>) {
  // expected-error@+1 {{no float has 0 exponent and 3 mantissa bits}}
  %0 = stablehlo.reduce_precision %a, format = e0m3 : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @iota_axis() {
  // expected-error@+1 {{its iota_dimension [1] must be different axes below 1}}
  %0 = stablehlo.iota dim = 1 : tensor<2xi32>
  return
}

// -----

func.func @iota_static() {
  // expected-error@+1 {{its result must have a static shape}}
  %0 = stablehlo.iota dim = 0 : tensor<?xi32>
  return
}

// -----

func.func @iota_booleans() {
  // expected-error@+1 {{is not defined for i1}}
  %0 = stablehlo.iota dim = 0 : tensor<2xi1>
  return
}

// -----

func.func @dynamic_iota_axis(%a: tensor<1xi32>) {
  // expected-error@+1 {{its iota_dimension [1] must be different axes below 1}}
  %0 = stablehlo.dynamic_iota %a, dim = 1 : (tensor<1xi32>) -> tensor<?xf32>
  return
}

// -----

func.func @size_axis(%a: tensor<2xf32>) {
  // expected-error@+1 {{its dimension [-1] must be different axes below 1}}
  %0 = stablehlo.get_dimension_size %a, dim = -1 : (tensor<2xf32>) -> tensor<i32>
  return
}

// -----

func.func @reshape_count(%a: tensor<2x3xf32>) {
  // expected-error@+1 {{cannot reshape [2, 3] to [5]}}
  %0 = stablehlo.reshape %a : (tensor<2x3xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @reshape_static(%a: tensor<2x3xf32>) {
  // expected-error@+1 {{its result must have a static shape}}
  %0 = stablehlo.reshape %a : (tensor<2x3xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @dynamic_reshape_result(%a: tensor<6xf32>, %b: tensor<1xi32>) {
  // expected-error@+1 {{cannot reshape [6] to [5]}}
  %0 = stablehlo.dynamic_reshape %a, %b : (tensor<6xf32>, tensor<1xi32>) -> tensor<5xf32>
  return
}

// -----

func.func @dynamic_broadcast_result(%a: tensor<2xf32>, %b: tensor<1xi32>) {
  // expected-error@+1 {{cannot broadcast a size of 2 to 3}}
  %0 = stablehlo.dynamic_broadcast_in_dim %a, %b, dims = [0] : (tensor<2xf32>, tensor<1xi32>) -> tensor<3xf32>
  return
}

// -----

func.func @shape_length(%a: tensor<?xf32>, %b: tensor<?xi32>) {
  // expected-error@+1 {{its shape must have a static length, but is [?]}}
  %0 = stablehlo.dynamic_reshape %a, %b : (tensor<?xf32>, tensor<?xi32>) -> tensor<?xf32>
  return
}

// -----

func.func @shape_element(%a: tensor<?xf32>, %b: tensor<1xf32>) {
  // expected-error@+1 {{needs integers for sizes and positions, not f32}}
  %0 = stablehlo.dynamic_reshape %a, %b : (tensor<?xf32>, tensor<1xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @permutation_repeats(%a: tensor<2x2xf32>) {
  // expected-error@+1 {{its permutation [0, 0] must be different axes below 2}}
  %0 = stablehlo.transpose %a, dims = [0, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @permutation_length(%a: tensor<2x2xf32>) {
  // expected-error@+1 {{its permutation must have 2 entries, but has 1}}
  %0 = stablehlo.transpose %a, dims = [0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @reverse_axis(%a: tensor<2xf32>) {
  // expected-error@+1 {{its dimensions [9223372036854775807] must be different axes below 1}}
  %0 = stablehlo.reverse %a, dims = [9223372036854775807] : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @broadcast_negative(%a: tensor<f32>) {
  // expected-error@+1 {{would have the shape [-1], with a negative size}}
  %0 = stablehlo.broadcast %a, sizes = [-1] : (tensor<f32>) -> tensor<?xf32>
  return
}

// -----

func.func @broadcast_size(%a: tensor<2xf32>) {
  // expected-error@+1 {{cannot broadcast a size of 2 to 3}}
  %0 = stablehlo.broadcast_in_dim %a, dims = [0] : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @broadcast_count(%a: tensor<1xf32>) {
  // expected-error@+1 {{its broadcast_dimensions must have 1 entries, but has 0}}
  %0 = stablehlo.broadcast_in_dim %a, dims = [] : (tensor<1xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @broadcast_repeats(%a: tensor<1x1xf32>) {
  // expected-error@+1 {{its broadcast_dimensions [0, 0] must be different axes below 2}}
  %0 = stablehlo.broadcast_in_dim %a, dims = [0, 0] : (tensor<1x1xf32>) -> tensor<3x3xf32>
  return
}

// -----

func.func @broadcast_hints(%a: tensor<?xf32>, %b: tensor<1xi32>) {
  // expected-error@+1 {{its known_expanding_dimensions and known_nonexpanding_dimensions [0, 0] must be different axes below 1}}
  %0 = stablehlo.dynamic_broadcast_in_dim %a, %b, dims = [0] {known_expanding_dimensions = array<i64: 0>, known_nonexpanding_dimensions = array<i64: 0>} : (tensor<?xf32>, tensor<1xi32>) -> tensor<?xf32>
  return
}

// -----

func.func @concatenate_nothing() {
  // expected-error@+1 {{needs at least one input}}
  %0 = "stablehlo.concatenate"() <{dimension = 0 : i64}> : () -> tensor<0xf32>
  return
}

// -----

func.func @concatenate_ranks(%a: tensor<2xf32>, %b: tensor<2x1xf32>) {
  // expected-error@+1 {{its inputs have different ranks, [1, 2]}}
  %0 = stablehlo.concatenate %a, %b, dim = 0 : (tensor<2xf32>, tensor<2x1xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @concatenate_sizes(%a: tensor<2x2xf32>, %b: tensor<2x1xf32>) {
  // expected-error@+1 {{shapes [?, 2] and [?, 1] must be equal}}
  %0 = stablehlo.concatenate %a, %b, dim = 0 : (tensor<2x2xf32>, tensor<2x1xf32>) -> tensor<4x2xf32>
  return
}

// -----

func.func @concatenate_axis(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error@+1 {{its dimension must not be negative, but is -1}}
  %0 = stablehlo.concatenate %a, %b, dim = -1 : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @concatenate_scalars(%a: tensor<f32>, %b: tensor<f32>) {
  // expected-error@+1 {{axis 0 is outside [0, 0)}}
  %0 = stablehlo.concatenate %a, %b, dim = 0 : (tensor<f32>, tensor<f32>) -> tensor<2xf32>
  return
}

// -----

func.func @pad_fill(%a: tensor<2xf32>, %b: tensor<1xf32>) {
  // expected-error@+1 {{its padding value must have rank 0, but is [1]}}
  %0 = stablehlo.pad %a, %b, low = [0], high = [0], interior = [0] : (tensor<2xf32>, tensor<1xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @pad_interior(%a: tensor<2xf32>, %b: tensor<f32>) {
  // expected-error@+1 {{its interior_padding must not be negative, but has [-1]}}
  %0 = stablehlo.pad %a, %b, low = [0], high = [0], interior = [-1] : (tensor<2xf32>, tensor<f32>) -> tensor<1xf32>
  return
}

// -----

func.func @pad_crops_too_much(%a: tensor<2xf32>, %b: tensor<f32>) {
  // expected-error@+1 {{would have the shape [-1], with a negative size}}
  %0 = stablehlo.pad %a, %b, low = [-3], high = [0], interior = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<?xf32>
  return
}

// -----

func.func @pad_count(%a: tensor<2xf32>, %b: tensor<f32>, %c: tensor<2xi32>, %d: tensor<2xi32>, %e: tensor<2xi32>) {
  // expected-error@+1 {{its edge_padding_low must have 1 entries, but has 2}}
  %0 = stablehlo.dynamic_pad %a, %b, %c, %d, %e : (tensor<2xf32>, tensor<f32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?xf32>
  return
}

// -----

func.func @slice_limit(%a: tensor<2xf32>) {
  // expected-error@+1 {{cannot take 0:3:1 from a size of 2}}
  %0 = stablehlo.slice %a [0:3] : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @slice_start(%a: tensor<?xf32>) {
  // expected-error@+1 {{cannot take -1:1:1 from a size of ?}}
  %0 = stablehlo.slice %a [-1:1] : (tensor<?xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @slice_stride(%a: tensor<2xf32>) {
  // expected-error@+1 {{cannot take 0:2:0 from a size of 2}}
  %0 = stablehlo.slice %a [0:2:0] : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @slice_count(%a: tensor<2xf32>, %b: tensor<1xi32>, %c: tensor<2xi32>, %d: tensor<1xi32>) {
  // expected-error@+1 {{its limit_indices must have 1 entries, but has 2}}
  %0 = stablehlo.real_dynamic_slice %a, %b, %c, %d : (tensor<2xf32>, tensor<1xi32>, tensor<2xi32>, tensor<1xi32>) -> tensor<?xf32>
  return
}

// -----

func.func @start_count(%a: tensor<2xf32>, %b: tensor<i32>, %c: tensor<i32>) {
  // expected-error@+1 {{its list of starts must have 1 entries, but has 2}}
  %0 = stablehlo.dynamic_slice %a, %b, %c, sizes = [1] : (tensor<2xf32>, tensor<i32>, tensor<i32>) -> tensor<1xf32>
  return
}

// -----

func.func @start_types(%a: tensor<2x2xf32>, %b: tensor<i32>, %c: tensor<i64>) {
  // expected-error@+1 {{its inputs have different types, i32 and i64}}
  %0 = stablehlo.dynamic_slice %a, %b, %c, sizes = [1, 1] : (tensor<2x2xf32>, tensor<i32>, tensor<i64>) -> tensor<1x1xf32>
  return
}

// -----

func.func @slice_size(%a: tensor<0xf32>, %b: tensor<i32>) {
  // expected-error@+1 {{cannot take 1 elements from a size of 0}}
  %0 = stablehlo.dynamic_slice %a, %b, sizes = [1] : (tensor<0xf32>, tensor<i32>) -> tensor<1xf32>
  return
}

// -----

func.func @update_size(%a: tensor<2xf32>, %b: tensor<3xf32>, %c: tensor<i32>) {
  // expected-error@+1 {{cannot take 3 elements from a size of 2}}
  %0 = stablehlo.dynamic_update_slice %a, %b, %c : (tensor<2xf32>, tensor<3xf32>, tensor<i32>) -> tensor<2xf32>
  return
}

// -----

func.func @update_rank(%a: tensor<2xf32>, %b: tensor<f32>, %c: tensor<i32>) {
  // expected-error@+1 {{its update must have rank 1, but is []}}
  %0 = stablehlo.dynamic_update_slice %a, %b, %c : (tensor<2xf32>, tensor<f32>, tensor<i32>) -> tensor<2xf32>
  return
}

// -----

func.func @gather_starts(%a: tensor<4x3xf32>, %b: tensor<2x1xf32>) {
  // expected-error@+1 {{needs integers for sizes and positions, not f32}}
  %0 = "stablehlo.gather"(%a, %b) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>}> : (tensor<4x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @gather_vector_length(%a: tensor<4x3xf32>, %b: tensor<2x2xi32>) {
  // expected-error@+1 {{its start_index_map must have 2 entries, but has 1}}
  %0 = "stablehlo.gather"(%a, %b) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>}> : (tensor<4x3xf32>, tensor<2x2xi32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @gather_vector_axis(%a: tensor<4x3xf32>, %b: tensor<2x1xi32>) {
  // expected-error@+1 {{its index_vector_dim [3] must be different axes below 3}}
  %0 = "stablehlo.gather"(%a, %b) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 3>, slice_sizes = array<i64: 1, 3>}> : (tensor<4x3xf32>, tensor<2x1xi32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @gather_collapsed(%a: tensor<4x3xf32>, %b: tensor<2x1xi32>) {
  // expected-error@+1 {{its slices must have size 1 at axis 0, not 2}}
  %0 = "stablehlo.gather"(%a, %b) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 2, 3>}> : (tensor<4x3xf32>, tensor<2x1xi32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @gather_sorted(%a: tensor<4x3xf32>, %b: tensor<2x1xi32>) {
  // expected-error@+1 {{its offset_dims [2, 1] must be sorted}}
  %0 = "stablehlo.gather"(%a, %b) <{dimension_numbers = #stablehlo.gather<offset_dims = [2, 1], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1>}> : (tensor<4x3xf32>, tensor<2x1xi32>) -> tensor<2x1x1xf32>
  return
}

// -----

func.func @gather_offsets(%a: tensor<4x3xf32>, %b: tensor<2x1xi32>) {
  // expected-error@+1 {{its offset_dims [2] must be different axes below 2}}
  %0 = "stablehlo.gather"(%a, %b) <{dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>}> : (tensor<4x3xf32>, tensor<2x1xi32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @gather_batch_sizes(%a: tensor<4x3xf32>, %b: tensor<2x1xi32>) {
  // expected-error@+1 {{the sizes of its batching axes differ: 4 and 2}}
  %0 = "stablehlo.gather"(%a, %b) <{dimension_numbers = #stablehlo.gather<operand_batching_dims = [0], start_indices_batching_dims = [0], collapsed_slice_dims = [1], start_index_map = [1], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1>}> : (tensor<4x3xf32>, tensor<2x1xi32>) -> tensor<2xf32>
  return
}

// -----

func.func @gather_indexes_the_batch(%a: tensor<2x3xf32>, %b: tensor<2x1xi32>) {
  // expected-error@+1 {{its start_index_map and operand_batching_dims [0, 0] must be different axes below 2}}
  %0 = "stablehlo.gather"(%a, %b) <{dimension_numbers = #stablehlo.gather<operand_batching_dims = [0], start_indices_batching_dims = [0], collapsed_slice_dims = [1], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1>}> : (tensor<2x3xf32>, tensor<2x1xi32>) -> tensor<2xf32>
  return
}

// -----

func.func @gather_batches_the_vector(%a: tensor<1x3xf32>, %b: tensor<2x1xi32>) {
  // expected-error@+1 {{its index_vector_dim 1 must not be a batching axis}}
  %0 = "stablehlo.gather"(%a, %b) <{dimension_numbers = #stablehlo.gather<operand_batching_dims = [0], start_indices_batching_dims = [1], collapsed_slice_dims = [1], start_index_map = [1], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1>}> : (tensor<1x3xf32>, tensor<2x1xi32>) -> tensor<2xf32>
  return
}

// -----

func.func @dynamic_gather_sizes(%a: tensor<4x3xf32>, %b: tensor<2x1xi32>, %c: tensor<1xi32>) {
  // expected-error@+1 {{its slice_sizes must have 2 entries, but has 1}}
  %0 = "stablehlo.dynamic_gather"(%a, %b, %c) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}> : (tensor<4x3xf32>, tensor<2x1xi32>, tensor<1xi32>) -> tensor<2x?xf32>
  return
}

// -----

func.func @scatter_updates(%a: tensor<4x3xf32>, %b: tensor<2x1xi32>, %c: tensor<5x3xf32>) {
  // expected-error@+1 {{its updates must be [2, 3], but are [5, 3]}}
  %0 = "stablehlo.scatter"(%a, %b, %c) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>):
    stablehlo.return %e0 : tensor<f32>
  }) : (tensor<4x3xf32>, tensor<2x1xi32>, tensor<5x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @scatter_window(%a: tensor<4x3xf32>, %b: tensor<2x1xi32>, %c: tensor<2x4xf32>) {
  // expected-error@+1 {{cannot take 4 elements from a size of 3}}
  %0 = "stablehlo.scatter"(%a, %b, %c) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>):
    stablehlo.return %e0 : tensor<f32>
  }) : (tensor<4x3xf32>, tensor<2x1xi32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @scatter_axes(%a: tensor<4x3xf32>, %b: tensor<2x1xi32>, %c: tensor<2x3xf32>) {
  // expected-error@+1 {{its scatter_dims_to_operand_dims and input_batching_dims [2] must be different axes below 2}}
  %0 = "stablehlo.scatter"(%a, %b, %c) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [2], index_vector_dim = 1>}> ({
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>):
    stablehlo.return %e0 : tensor<f32>
  }) : (tensor<4x3xf32>, tensor<2x1xi32>, tensor<2x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @scatter_body(%a: tensor<4x3xf32>, %b: tensor<2x1xi32>, %c: tensor<2x3xf32>) {
  // expected-error@+1 {{cannot combine f32 in a body of i32}}
  %0 = "stablehlo.scatter"(%a, %b, %c) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%e0: tensor<i32>, %e1: tensor<i32>):
    stablehlo.return %e0 : tensor<i32>
  }) : (tensor<4x3xf32>, tensor<2x1xi32>, tensor<2x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @scatter_operands(%a: tensor<4x3xf32>, %b: tensor<2x1xi32>, %c: tensor<2x3xf32>, %d: tensor<2x3xf32>) {
  // expected-error@+1 {{takes inputs, starts and as many updates, not 4 operands}}
  %0:2 = "stablehlo.scatter"(%a, %b, %c, %d) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>):
    stablehlo.return %e0 : tensor<f32>
  }) : (tensor<4x3xf32>, tensor<2x1xi32>, tensor<2x3xf32>, tensor<2x3xf32>) -> (tensor<4x3xf32>, tensor<4x3xf32>)
  return
}

// -----

func.func @dot_rank(%a: tensor<2x2x2xf32>, %b: tensor<2xf32>) {
  // expected-error@+1 {{takes vectors and matrices, not tensor<2x2x2xf32> and tensor<2xf32>}}
  %0 = stablehlo.dot %a, %b : (tensor<2x2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @dot_sizes(%a: tensor<2x3xf32>, %b: tensor<2xf32>) {
  // expected-error@+1 {{the sizes that it contracts differ: 3 and 2}}
  %0 = stablehlo.dot %a, %b : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @dot_repeats(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) {
  // expected-error@+1 {{its batching and contracting dimensions [0, 0] must be different axes below 2}}
  %0 = stablehlo.dot_general %a, %b, batching_dims = [0] x [0], contracting_dims = [0] x [1] : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @dot_counts(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error@+1 {{its rhs_contracting_dimensions must have 1 entries, but has 0}}
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [0] x [] : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @dot_batch(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  // expected-error@+1 {{its batch sizes differ: 2 and 3}}
  %0 = stablehlo.dot_general %a, %b, batching_dims = [0] x [0], contracting_dims = [] x [] : (tensor<2xf32>, tensor<3xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @dot_precision_kind(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error@+1 {{its precision_config must list at most one precision for each operand}}
  %0 = stablehlo.dot %a, %b {precision_config = [1, 2]} : (tensor<2xf32>, tensor<2xf32>) -> tensor<f32>
  return
}

// -----

func.func @dot_precision(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error@+1 {{its precision_config must list at most one precision for each operand}}
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [0] x [0], precision = [HIGH, HIGH, HIGH] : (tensor<2xf32>, tensor<2xf32>) -> tensor<f32>
  return
}

// -----

func.func @convolution_layout(%a: tensor<1x2x7xf32>, %b: tensor<5x2x4xf32>) {
  // expected-error@+1 {{its attribute dimension_numbers has the wrong type}}
  %0 = "stablehlo.convolution"(%a, %b) <{batch_group_count = 1 : i64, feature_group_count = 1 : i64, dimension_numbers = #stablehlo.conv<raw input_batch_dimension = 0, input_feature_dimension = 1, input_spatial_dimensions = [2], kernel_input_feature_dimension = 1, kernel_output_feature_dimension = 0, kernel_spatial_dimensions = [2], output_batch_dimension = 0, output_feature_dimension = 2, output_spatial_dimensions = [2]>}> : (tensor<1x2x7xf32>, tensor<5x2x4xf32>) -> tensor<1x4x5xf32>
  return
}

// -----

func.func @convolution_rank(%a: tensor<1x4xf32>, %b: tensor<2x2x2xf32>) {
  // expected-error@+1 {{its input's shape must have 3 entries, but has 2}}
  %0 = stablehlo.convolution(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4xf32>, tensor<2x2x2xf32>) -> tensor<1x3x2xf32>
  return
}

// -----

func.func @convolution_features(%a: tensor<1x4x3xf32>, %b: tensor<2x2x2xf32>) {
  // expected-error@+1 {{the features of its input and its kernel differ: 3 and 2}}
  %0 = stablehlo.convolution(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x3xf32>, tensor<2x2x2xf32>) -> tensor<1x3x2xf32>
  return
}

// -----

func.func @convolution_feature_groups(%a: tensor<1x4x3xf32>, %b: tensor<2x?x2xf32>) {
  // expected-error@+1 {{its number of input features, 3, does not divide into 2 groups}}
  %0 = stablehlo.convolution(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 2 : i64} : (tensor<1x4x3xf32>, tensor<2x?x2xf32>) -> tensor<1x3x2xf32>
  return
}

// -----

func.func @convolution_output_groups(%a: tensor<1x4x4xf32>, %b: tensor<2x2x3xf32>) {
  // expected-error@+1 {{its number of output features, 3, does not divide into 2 groups}}
  %0 = stablehlo.convolution(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 2 : i64} : (tensor<1x4x4xf32>, tensor<2x2x3xf32>) -> tensor<1x3x3xf32>
  return
}

// -----

func.func @convolution_batch_groups(%a: tensor<3x4x2xf32>, %b: tensor<2x2x2xf32>) {
  // expected-error@+1 {{its batch, 3, does not divide into 2 groups}}
  %0 = stablehlo.convolution(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 2 : i64, feature_group_count = 1 : i64} : (tensor<3x4x2xf32>, tensor<2x2x2xf32>) -> tensor<1x3x2xf32>
  return
}

// -----

func.func @convolution_both_groups(%a: tensor<2x4x4xf32>, %b: tensor<2x2x4xf32>) {
  // expected-error@+1 {{one of its group counts, 2 and 2, must be 1}}
  %0 = stablehlo.convolution(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 2 : i64, feature_group_count = 2 : i64} : (tensor<2x4x4xf32>, tensor<2x2x4xf32>) -> tensor<1x3x4xf32>
  return
}

// -----

func.func @convolution_no_groups(%a: tensor<1x4x2xf32>, %b: tensor<2x2x2xf32>) {
  // expected-error@+1 {{one of its group counts, 0 and 1, must be 1}}
  %0 = stablehlo.convolution(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 0 : i64} : (tensor<1x4x2xf32>, tensor<2x2x2xf32>) -> tensor<1x3x2xf32>
  return
}

// -----

func.func @convolution_stride(%a: tensor<1x4x2xf32>, %b: tensor<2x2x2xf32>) {
  // expected-error@+1 {{its window_strides must be 1 positive integers, not [0]}}
  %0 = stablehlo.convolution(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [0]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x2xf32>, tensor<2x2x2xf32>) -> tensor<1x3x2xf32>
  return
}

// -----

func.func @convolution_padding(%a: tensor<1x4x2xf32>, %b: tensor<2x2x2xf32>) {
  // expected-error@+1 {{its padding must be i64 [1, 2], but is i64 [2, 2]}}
  %0 = stablehlo.convolution(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {pad = [[0, 0], [0, 0]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x2xf32>, tensor<2x2x2xf32>) -> tensor<1x3x2xf32>
  return
}

// -----

func.func @convolution_reversal(%a: tensor<1x4x2xf32>, %b: tensor<2x2x2xf32>) {
  // expected-error@+1 {{its window_reversal must have 1 entries, but has 2}}
  %0 = stablehlo.convolution(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {reverse = [true, true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x2xf32>, tensor<2x2x2xf32>) -> tensor<1x3x2xf32>
  return
}

// -----

func.func @convolution_window(%a: tensor<1x4x2xf32>, %b: tensor<0x2x2xf32>) {
  // expected-error@+1 {{its window, [0], is empty}}
  %0 = stablehlo.convolution(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x2xf32>, tensor<0x2x2xf32>) -> tensor<1x5x2xf32>
  return
}

// -----

func.func @reduce_operands(%a: tensor<2xf32>, %b: tensor<2xf32>, %c: tensor<f32>) {
  // expected-error@+1 {{takes inputs and as many initial values, not 3 operands}}
  %0 = "stablehlo.reduce"(%a, %b, %c) <{dimensions = array<i64: 0>}> ({
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>):
    stablehlo.return %e0 : tensor<f32>
  }) : (tensor<2xf32>, tensor<2xf32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @reduce_axes(%a: tensor<2xf32>, %b: tensor<f32>) {
  // expected-error@+1 {{its dimensions [0, 0] must be different axes below 1}}
  %0 = "stablehlo.reduce"(%a, %b) <{dimensions = array<i64: 0, 0>}> ({
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>):
    stablehlo.return %e0 : tensor<f32>
  }) : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @reduce_initial(%a: tensor<2xf32>, %b: tensor<i32>) {
  // expected-error@+1 {{cannot combine f32 with i32}}
  %0 = "stablehlo.reduce"(%a, %b) <{dimensions = array<i64: 0>}> ({
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>):
    stablehlo.return %e0 : tensor<f32>
  }) : (tensor<2xf32>, tensor<i32>) -> tensor<f32>
  return
}

// -----

func.func @reduce_narrows(%a: tensor<2xi32>, %b: tensor<i32>) {
  // expected-error@+1 {{cannot combine i32 in a body of i8}}
  %0 = "stablehlo.reduce"(%a, %b) <{dimensions = array<i64: 0>}> ({
  ^bb0(%e0: tensor<i8>, %e1: tensor<i8>):
    stablehlo.return %e0 : tensor<i8>
  }) : (tensor<2xi32>, tensor<i32>) -> tensor<i8>
  return
}

// -----

func.func @reduce_arguments(%a: tensor<2xf32>, %b: tensor<f32>) {
  // expected-error@+1 {{its body's arguments and its results, twice, must be alike, but are [tensor<f32>, tensor<f32>, tensor<f32>] and [tensor<f32>, tensor<f32>]}}
  %0 = "stablehlo.reduce"(%a, %b) <{dimensions = array<i64: 0>}> ({
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>, %e2: tensor<f32>):
    stablehlo.return %e0 : tensor<f32>
  }) : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @reduce_results(%a: tensor<2xf32>, %b: tensor<f32>) {
  // expected-error@+1 {{its body must give 1 results, but gives 2}}
  %0 = "stablehlo.reduce"(%a, %b) <{dimensions = array<i64: 0>}> ({
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>):
    stablehlo.return %e0, %e1 : tensor<f32>, tensor<f32>
  }) : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @window_size(%a: tensor<4xf32>, %b: tensor<f32>) {
  // expected-error@+1 {{its window_dimensions must be 1 positive integers, not [0]}}
  %0 = "stablehlo.reduce_window"(%a, %b) <{window_dimensions = array<i64: 0>}> ({
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>):
    stablehlo.return %e0 : tensor<f32>
  }) : (tensor<4xf32>, tensor<f32>) -> tensor<?xf32>
  return
}

// -----

func.func @window_dilation(%a: tensor<4xf32>, %b: tensor<f32>) {
  // expected-error@+1 {{its window_dilations must be 1 positive integers, not [1, 1]}}
  %0 = "stablehlo.reduce_window"(%a, %b) <{window_dimensions = array<i64: 2>, window_dilations = array<i64: 1, 1>}> ({
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>):
    stablehlo.return %e0 : tensor<f32>
  }) : (tensor<4xf32>, tensor<f32>) -> tensor<?xf32>
  return
}

// -----

func.func @window_result(%a: tensor<4xf32>, %b: tensor<f32>) {
  // expected-error@+1 {{gives f32 [3], not tensor<2xf32>}}
  %0 = "stablehlo.reduce_window"(%a, %b) <{window_dimensions = array<i64: 2>}> ({
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>):
    stablehlo.return %e0 : tensor<f32>
  }) : (tensor<4xf32>, tensor<f32>) -> tensor<2xf32>
  return
}

// -----

func.func @selected_source(%a: tensor<4xf32>, %b: tensor<2xf32>, %c: tensor<f32>) {
  // expected-error@+1 {{its source must be [3], but is tensor<2xf32>}}
  %0 = "stablehlo.select_and_scatter"(%a, %b, %c) <{window_dimensions = array<i64: 2>}> ({
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>):
    %r = stablehlo.compare LT, %e0, %e1 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %r : tensor<i1>
  }, {
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>):
    stablehlo.return %e0 : tensor<f32>
  }) : (tensor<4xf32>, tensor<2xf32>, tensor<f32>) -> tensor<4xf32>
  return
}

// -----

func.func @selector_result(%a: tensor<4xf32>, %b: tensor<3xf32>, %c: tensor<f32>) {
  // expected-error@+1 {{its comparator's result must be one i1, not [tensor<f32>]}}
  %0 = "stablehlo.select_and_scatter"(%a, %b, %c) <{window_dimensions = array<i64: 2>}> ({
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>):
    stablehlo.return %e0 : tensor<f32>
  }, {
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>):
    stablehlo.return %e0 : tensor<f32>
  }) : (tensor<4xf32>, tensor<3xf32>, tensor<f32>) -> tensor<4xf32>
  return
}

// -----

func.func @sort_axis(%a: tensor<4xf32>) {
  // expected-error@+1 {{axis -2 is outside [-1, 1)}}
  %0 = "stablehlo.sort"(%a) <{dimension = -2 : i64}> ({
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>):
    %r = stablehlo.compare LT, %e0, %e1 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %r : tensor<i1>
  }) : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @sort_arguments(%a: tensor<4xi32>) {
  // expected-error@+1 {{its comparator's arguments and its pairs of elements must be alike, but are [tensor<f32>, tensor<f32>] and [tensor<i32>, tensor<i32>]}}
  %0 = "stablehlo.sort"(%a) ({
  ^bb0(%e0: tensor<f32>, %e1: tensor<f32>):
    %r = stablehlo.compare LT, %e0, %e1 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %r : tensor<i1>
  }) : (tensor<4xi32>) -> tensor<4xi32>
  return
}

// -----

func.func @batch_norm_axis(%a: tensor<4x2xf32>, %b: tensor<2xf32>, %c: tensor<2xf32>) {
  // expected-error@+1 {{its feature_index [2] must be different axes below 2}}
  %0:3 = "stablehlo.batch_norm_training"(%a, %b, %c) <{epsilon = 0.001 : f32, feature_index = 2 : i64}> : (tensor<4x2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<4x2xf32>, tensor<2xf32>, tensor<2xf32>)
  return
}

// -----

func.func @batch_norm_features(%a: tensor<4x2xf32>, %b: tensor<2xf32>, %c: tensor<2xf32>, %d: tensor<2xf32>, %e: tensor<2xf32>) {
  // expected-error@+1 {{the numbers of features differ: 4 and 2}}
  %0 = "stablehlo.batch_norm_inference"(%a, %b, %c, %d, %e) <{epsilon = 0.001 : f32, feature_index = 0 : i64}> : (tensor<4x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<4x2xf32>
  return
}

// -----

func.func @fft_element(%a: tensor<4xf32>) {
  // expected-error@+1 {{FFT is not defined for f32}}
  %0 = stablehlo.fft %a, type = FFT, length = [4] : (tensor<4xf32>) -> tensor<4xcomplex<f32>>
  return
}

// -----

func.func @fft_length(%a: tensor<4xcomplex<f32>>) {
  // expected-error@+1 {{its fft_length [4] does not fit tensor<4xcomplex<f32>>}}
  %0 = stablehlo.fft %a, type = IRFFT, length = [4] : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
  return
}

// -----

func.func @fft_rank(%a: tensor<4xcomplex<f32>>) {
  // expected-error@+1 {{its fft_length [] must be one to three sizes}}
  %0 = stablehlo.fft %a, type = FFT, length = [] : (tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
  return
}

// -----

func.func @if_condition(%a: tensor<i32>, %b: tensor<f32>) {
  // expected-error@+1 {{its condition must be one i1, not [tensor<i32>]}}
  %0 = "stablehlo.if"(%a) ({
    stablehlo.return %b : tensor<f32>
  }, {
    stablehlo.return %b : tensor<f32>
  }) : (tensor<i32>) -> tensor<f32>
  return
}

// -----

func.func @if_branches(%a: tensor<i1>, %b: tensor<f32>) {
  // expected-error@+1 {{its branches must be alike, but are [tensor<f32>] and [tensor<i1>]}}
  %0 = "stablehlo.if"(%a) ({
    stablehlo.return %b : tensor<f32>
  }, {
    stablehlo.return %a : tensor<i1>
  }) : (tensor<i1>) -> tensor<f32>
  return
}

// -----

func.func @case_index(%a: tensor<1xi32>, %b: tensor<f32>) {
  // expected-error@+1 {{its index must be one i32, not [tensor<1xi32>]}}
  %0 = "stablehlo.case"(%a) ({
    stablehlo.return %b : tensor<f32>
  }) : (tensor<1xi32>) -> tensor<f32>
  return
}

// -----

func.func @while_condition(%a: tensor<f32>) {
  // expected-error@+1 {{its condition must be one i1, not [tensor<f32>]}}
  %0 = "stablehlo.while"(%a) ({
  ^bb0(%x: tensor<f32>):
    stablehlo.return %x : tensor<f32>
  }, {
  ^bb0(%x: tensor<f32>):
    stablehlo.return %x : tensor<f32>
  }) : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @while_body(%a: tensor<f32>, %b: tensor<i1>) {
  // expected-error@+1 {{its operands and its body's results must be alike, but are [tensor<f32>] and [tensor<i1>]}}
  %0 = "stablehlo.while"(%a) ({
  ^bb0(%x: tensor<f32>):
    stablehlo.return %b : tensor<i1>
  }, {
  ^bb0(%x: tensor<f32>):
    stablehlo.return %b : tensor<i1>
  }) : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @composite_name(%a: tensor<f32>) {
  // expected-error@+1 {{its name 'plain' must be like namespace.op}}
  %0 = stablehlo.composite "plain" %a {decomposition = @composite_name} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @composite_decomposition(%a: tensor<f32>) {
  // expected-error@+1 {{there is no function 'missing'}}
  %0 = stablehlo.composite "my.op" %a {decomposition = @missing} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @composite_results(%a: tensor<f32>) {
  // expected-error@+1 {{its results and its decomposition's must be alike, but are [tensor<f32>] and []}}
  %0 = stablehlo.composite "my.op" %a {decomposition = @composite_results} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @top_k(%a: tensor<2xf32>) {
  // expected-error@+1 {{cannot take the top 3 of tensor<2xf32>}}
  %0:2 = chlo.top_k(%a, k = 3) : tensor<2xf32> -> (tensor<3xf32>, tensor<3xi32>)
  return
}
