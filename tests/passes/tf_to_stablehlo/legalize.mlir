// RUN: tflower opt %s --split-input-file --xla-legalize-tf | filecheck %s
// RUN: tflower opt %s --split-input-file --tf-stablehlo=legalize-chlo=false | filecheck %s

// CHECK-LABEL: @rewrites_until_nothing_matches
// CHECK-NOT: "tf.
// CHECK: stablehlo.exponential_minus_one
// CHECK-NOT: "tf.
// CHECK-LABEL: @and_in_every_function
// CHECK-NEXT: "stablehlo.tanh"(%arg0)
func.func @rewrites_until_nothing_matches(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = "tf.Selu"(%x) : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
func.func @and_in_every_function(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = "tf.Tanh"(%x) : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// -----

// CHECK-LABEL: @an_op_with_no_rewrite_stays
// CHECK-NEXT: %[[A:.*]] = "tf.Mystery"(%arg0)
// CHECK-NEXT: "stablehlo.negate"(%[[A]])
func.func @an_op_with_no_rewrite_stays(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = "tf.Mystery"(%x) : (tensor<3xf32>) -> tensor<3xf32>
  %1 = "tf.Neg"(%0) : (tensor<3xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// -----

// CHECK-LABEL: @the_features_of_a_bias
// CHECK: %[[LAST:.*]] = "stablehlo.broadcast_in_dim"(%arg3) <{broadcast_dimensions = array<i64: 1>}> : (tensor<2xf32>) -> tensor<2x2xf32>
// CHECK-NEXT: "stablehlo.add"(%arg0, %[[LAST]])
// CHECK: broadcast_dimensions = array<i64: 2>}> : (tensor<2xf32>) -> tensor<2x2x2xf32>
// CHECK: broadcast_dimensions = array<i64: 1>}> : (tensor<2xf32>) -> tensor<2x2x2xf32>
// CHECK: broadcast_dimensions = array<i64: 4>}> : (tensor<2xf32>) -> tensor<2x2x2x2x2xf32>
// CHECK: broadcast_dimensions = array<i64: 1>}> : (tensor<2xf32>) -> tensor<2x2x2x2x2xf32>
func.func @the_features_of_a_bias(%a: tensor<2x2xf32>, %b: tensor<2x2x2xf32>, %c: tensor<2x2x2x2x2xf32>, %bias: tensor<2xf32>)
    -> (tensor<2x2xf32>, tensor<2x2x2xf32>, tensor<2x2x2xf32>, tensor<2x2x2x2x2xf32>, tensor<2x2x2x2x2xf32>) {
  %0 = "tf.BiasAdd"(%a, %bias) : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %1 = "tf.BiasAdd"(%b, %bias) {data_format = "NHWC"} : (tensor<2x2x2xf32>, tensor<2xf32>) -> tensor<2x2x2xf32>
  %2 = "tf.BiasAdd"(%b, %bias) {data_format = "NCHW"} : (tensor<2x2x2xf32>, tensor<2xf32>) -> tensor<2x2x2xf32>
  %3 = "tf.BiasAdd"(%c, %bias) {data_format = "NDHWC"} : (tensor<2x2x2x2x2xf32>, tensor<2xf32>) -> tensor<2x2x2x2x2xf32>
  %4 = "tf.BiasAdd"(%c, %bias) {data_format = "NCDHW"} : (tensor<2x2x2x2x2xf32>, tensor<2xf32>) -> tensor<2x2x2x2x2xf32>
  return %0, %1, %2, %3, %4 : tensor<2x2xf32>, tensor<2x2x2xf32>, tensor<2x2x2xf32>, tensor<2x2x2x2x2xf32>, tensor<2x2x2x2x2xf32>
}

// -----

// CHECK-LABEL: @a_dynamic_size_on_either_side_of_a_bias_is_no_mismatch
// CHECK-NOT: tf.BiasAdd
// CHECK: "stablehlo.dynamic_broadcast_in_dim"(%arg1, {{.*}}broadcast_dimensions = array<i64: 1>
// CHECK: "stablehlo.dynamic_broadcast_in_dim"(%arg3, {{.*}}broadcast_dimensions = array<i64: 1>
// CHECK-NOT: tf.BiasAdd
func.func @a_dynamic_size_on_either_side_of_a_bias_is_no_mismatch(%a: tensor<2x?xf32>, %fixed: tensor<3xf32>, %b: tensor<2x3xf32>, %open: tensor<?xf32>)
    -> (tensor<2x?xf32>, tensor<2x3xf32>) {
  %0 = "tf.BiasAdd"(%a, %fixed) : (tensor<2x?xf32>, tensor<3xf32>) -> tensor<2x?xf32>
  %1 = "tf.BiasAdd"(%b, %open) : (tensor<2x3xf32>, tensor<?xf32>) -> tensor<2x3xf32>
  return %0, %1 : tensor<2x?xf32>, tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @unranked_inputs_are_left_alone
// CHECK-NEXT: "tf.BiasAdd"
// CHECK-NEXT: "tf.FusedBatchNorm"
// CHECK-NEXT: "tf.AddV2"
// CHECK-NEXT: "tf.Relu"
func.func @unranked_inputs_are_left_alone(%x: tensor<*xf32>, %v: tensor<2xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %0 = "tf.BiasAdd"(%x, %v) : (tensor<*xf32>, tensor<2xf32>) -> tensor<*xf32>
  %1:5 = "tf.FusedBatchNorm"(%x, %v, %v, %v, %v) {is_training = false} : (tensor<*xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<*xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
  %2 = "tf.AddV2"(%v, %x) : (tensor<2xf32>, tensor<*xf32>) -> tensor<*xf32>
  %3 = "tf.Relu"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return %0, %1#0, %2, %3 : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
}

// -----

// CHECK-LABEL: @batch_norm_for_inference
// CHECK-NEXT: "stablehlo.batch_norm_inference"(%arg0, %arg2, %arg3, %arg4, %arg5) <{epsilon = 2.500000e-01 : f32, feature_index = 3 : i64}>
// CHECK-NEXT: "stablehlo.batch_norm_inference"(%arg0, %arg2, %arg3, %arg4, %arg5) <{epsilon = 1.000000e-04 : f32, feature_index = 1 : i64}>
// CHECK-NEXT: "stablehlo.batch_norm_inference"(%arg1, {{.*}} feature_index = 4 : i64}>
// CHECK-NEXT: "stablehlo.batch_norm_inference"(%arg1, {{.*}} feature_index = 1 : i64}>
!v = tensor<2xf32>
!image = tensor<1x2x2x2xf32>
!volume = tensor<1x2x2x2x2xf32>
func.func @batch_norm_for_inference(%x: !image, %y: !volume, %scale: !v, %offset: !v, %mean: !v, %variance: !v) -> (!image, !image, !volume, !volume) {
  %0:5 = "tf.FusedBatchNorm"(%x, %scale, %offset, %mean, %variance) {is_training = false, epsilon = 0.25 : f32} : (!image, !v, !v, !v, !v) -> (!image, !v, !v, !v, !v)
  %1:5 = "tf.FusedBatchNorm"(%x, %scale, %offset, %mean, %variance) {is_training = false, data_format = "NCHW"} : (!image, !v, !v, !v, !v) -> (!image, !v, !v, !v, !v)
  %2:5 = "tf.FusedBatchNormV2"(%y, %scale, %offset, %mean, %variance) {is_training = false, data_format = "NDHWC"} : (!volume, !v, !v, !v, !v) -> (!volume, !v, !v, !v, !v)
  %3:5 = "tf.FusedBatchNormV2"(%y, %scale, %offset, %mean, %variance) {is_training = false, data_format = "NCDHW"} : (!volume, !v, !v, !v, !v) -> (!volume, !v, !v, !v, !v)
  return %0#0, %1#0, %2#0, %3#0 : !image, !image, !volume, !volume
}

// -----

// CHECK-LABEL: @splats_have_the_operands_shape_and_type
// CHECK-NEXT: %[[ZERO:.*]] = "stablehlo.constant"() <{value = dense<0> : tensor<2x3xi16>}>
// CHECK-NEXT: "stablehlo.maximum"(%arg0, %[[ZERO]])
// CHECK-NEXT: %[[LOW:.*]] = "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<4xbf16>}>
// CHECK-NEXT: %[[HIGH:.*]] = "stablehlo.constant"() <{value = dense<6.000000e+00> : tensor<4xbf16>}>
// CHECK-NEXT: "stablehlo.clamp"(%[[LOW]], %arg1, %[[HIGH]])
func.func @splats_have_the_operands_shape_and_type(%i: tensor<2x3xi16>, %f: tensor<4xbf16>) -> (tensor<2x3xi16>, tensor<4xbf16>) {
  %0 = "tf.Relu"(%i) : (tensor<2x3xi16>) -> tensor<2x3xi16>
  %1 = "tf.Relu6"(%f) : (tensor<4xbf16>) -> tensor<4xbf16>
  return %0, %1 : tensor<2x3xi16>, tensor<4xbf16>
}

// -----

// CHECK-LABEL: @a_dynamic_splat_is_a_broadcast_scalar
// CHECK-DAG: %[[ZERO:.*]] = "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<f32>}>
// CHECK-DAG: "stablehlo.get_dimension_size"(%arg0) <{dimension = 0 : i64}>
// CHECK: %[[ZEROS:.*]] = "stablehlo.dynamic_broadcast_in_dim"(%[[ZERO]], {{.*}}array<i64>}> : {{.*}} -> tensor<?x3xf32>
// CHECK-NEXT: "stablehlo.maximum"(%arg0, %[[ZEROS]])
func.func @a_dynamic_splat_is_a_broadcast_scalar(%x: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %0 = "tf.Relu"(%x) : (tensor<?x3xf32>) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// -----

// CHECK-LABEL: @no_splat_of_other_types
// CHECK-NEXT: "tf.Relu"
// CHECK-NEXT: "tf.Relu6"
// CHECK-NEXT: "tf.Exp"
!q = tensor<2x!quant.uniform<i8:f32, 0.5>>
func.func @no_splat_of_other_types(%z: tensor<2xcomplex<f32>>, %q: !q, %i: tensor<2xi32>) -> (tensor<2xcomplex<f32>>, !q, tensor<2xi32>) {
  %0 = "tf.Relu"(%z) : (tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>>
  %1 = "tf.Relu6"(%q) : (!q) -> !q
  %2 = "tf.Exp"(%i) : (tensor<2xi32>) -> tensor<2xi32>
  return %0, %1, %2 : tensor<2xcomplex<f32>>, !q, tensor<2xi32>
}

// -----

// CHECK-LABEL: @the_lower_rank_maps_to_the_last_axes
// CHECK-NEXT: %[[V:.*]] = "stablehlo.broadcast_in_dim"(%arg1) <{broadcast_dimensions = array<i64: 2>}>
// CHECK-NEXT: "stablehlo.subtract"(%[[V]], %arg0)
// CHECK-NEXT: %[[S:.*]] = "stablehlo.broadcast_in_dim"(%arg2) <{broadcast_dimensions = array<i64>}>
// CHECK-NEXT: "stablehlo.divide"(%arg0, %[[S]])
// CHECK-NEXT: %[[M:.*]] = "stablehlo.broadcast_in_dim"(%arg3) <{broadcast_dimensions = array<i64: 1, 2>}>
// CHECK-NEXT: "stablehlo.compare"(%[[M]], %arg0) <{comparison_direction = #stablehlo<comparison_direction LT>}>
!t = tensor<2x2x2xf32>
func.func @the_lower_rank_maps_to_the_last_axes(%x: !t, %v: tensor<2xf32>, %s: tensor<f32>, %m: tensor<2x2xf32>) -> (!t, !t, tensor<2x2x2xi1>) {
  %0 = "tf.Sub"(%v, %x) : (tensor<2xf32>, !t) -> !t
  %1 = "tf.RealDiv"(%x, %s) : (!t, tensor<f32>) -> !t
  %2 = "tf.Less"(%m, %x) : (tensor<2x2xf32>, !t) -> tensor<2x2x2xi1>
  return %0, %1, %2 : !t, !t, tensor<2x2x2xi1>
}

// -----

// CHECK-LABEL: @like_operands_need_no_broadcast
// CHECK-NEXT: "stablehlo.multiply"(%arg0, %arg1)
// CHECK-LABEL: @sizes_of_one_are_expanded
// CHECK-NEXT: %[[A:.*]] = "stablehlo.broadcast_in_dim"(%arg0) <{broadcast_dimensions = array<i64: 0, 1>}> : (tensor<1x3xf32>) -> tensor<2x3xf32>
// CHECK-NEXT: %[[B:.*]] = "stablehlo.broadcast_in_dim"(%arg1) <{broadcast_dimensions = array<i64: 0, 1>}> : (tensor<2x1xf32>) -> tensor<2x3xf32>
// CHECK-NEXT: "stablehlo.add"(%[[A]], %[[B]])
// CHECK-LABEL: @dynamic_sizes_are_expanded_at_run_time
// CHECK: %[[A:.*]] = "stablehlo.dynamic_broadcast_in_dim"(%arg0,
// CHECK: %[[B:.*]] = "stablehlo.dynamic_broadcast_in_dim"(%arg1,
// CHECK-NEXT: "stablehlo.add"(%[[A]], %[[B]])
func.func @like_operands_need_no_broadcast(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tf.Mul"(%a, %b) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}
func.func @sizes_of_one_are_expanded(%a: tensor<1x3xf32>, %b: tensor<2x1xf32>) -> tensor<2x3xf32> {
  %0 = "tf.Add"(%a, %b) : (tensor<1x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}
func.func @dynamic_sizes_are_expanded_at_run_time(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "tf.AddV2"(%a, %b) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// A broadcast_in_dim would not be valid with the declared type.
// CHECK-LABEL: @results_have_exact_types(%arg0: tensor<f32>) -> tensor<2x3xf32>
// CHECK-NEXT: "stablehlo.broadcast_in_dim"(%arg0) {{.*}} -> tensor<2x3xf32>
func.func @results_have_exact_types(%x: tensor<f32>) -> tensor<*xf32> {
  %dims = arith.constant dense<[2, 3]> : tensor<2xi32>
  %0 = "tf.Fill"(%dims, %x) : (tensor<2xi32>, tensor<f32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

// CHECK-LABEL: @functional_cases
// CHECK-NEXT: "stablehlo.case"(%arg0) ({
// CHECK-NEXT: func.call @first(%arg1)
// CHECK-NEXT: stablehlo.return
// CHECK-NEXT: }, {
// CHECK-NEXT: func.call @second(%arg1)
func.func @functional_cases(%i: tensor<i32>, %x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "tf.Case"(%i, %x) {branches = [@first, @second]} : (tensor<i32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
func.func private @first(%x: tensor<2xf32>) -> tensor<2xf32> {
  return %x : tensor<2xf32>
}
func.func private @second(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  return %0 : tensor<2xf32>
}
