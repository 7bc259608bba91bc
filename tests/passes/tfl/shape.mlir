// RUN: tflower opt %s --canonicalize | filecheck %s
// RUN: tflower opt %s --canonicalize --canonicalize | filecheck %s

// CHECK-LABEL: func.func @reshape_to_the_same_type(
// CHECK-NEXT: return %arg0
func.func @reshape_to_the_same_type(%arg0: tensor<2x3xf32>, %arg1: tensor<2xi32>) -> tensor<2x3xf32> {
  %0 = "tfl.reshape"(%arg0, %arg1) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @reshape_to_the_same_static_type_by_a_constant(
// CHECK-NEXT: return %arg0
func.func @reshape_to_the_same_static_type_by_a_constant(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %c0 = arith.constant dense<[2, -1]> : tensor<2xi32>
  %0 = "tfl.reshape"(%arg0, %c0) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @reshape_to_the_same_dynamic_type(
// CHECK-NEXT: %[[R:.*]] = "tfl.reshape"
// CHECK-NEXT: return %[[R]]
func.func @reshape_to_the_same_dynamic_type(%arg0: tensor<?x?xf32>, %arg1: tensor<2xi32>) -> tensor<?x?xf32> {
  %0 = "tfl.reshape"(%arg0, %arg1) : (tensor<?x?xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK-LABEL: func.func @reshape_to_another_scale(
// CHECK-NEXT: constant
// CHECK-NEXT: %[[R:.*]] = "tfl.reshape"
// CHECK-NEXT: return %[[R]]
func.func @reshape_to_another_scale(%arg0: tensor<2x!quant.uniform<i8:f32, 0.5>>) -> tensor<2x!quant.uniform<i8:f32, 0.25>> {
  %c0 = arith.constant dense<2> : tensor<1xi32>
  %0 = "tfl.reshape"(%arg0, %c0) : (tensor<2x!quant.uniform<i8:f32, 0.5>>, tensor<1xi32>) -> tensor<2x!quant.uniform<i8:f32, 0.25>>
  return %0 : tensor<2x!quant.uniform<i8:f32, 0.25>>
}

// CHECK-LABEL: func.func @constant_takes_the_shape_of_the_result(
// CHECK-NEXT: %[[C:.*]] = arith.constant dense<{{\[}}[1], [2]]> : tensor<2x1xi32>
// CHECK-NEXT: return %[[C]]
func.func @constant_takes_the_shape_of_the_result(%arg0: tensor<2xi32>) -> tensor<2x1xi32> {
  %c0 = arith.constant dense<[1, 2]> : tensor<2xi32>
  %0 = "tfl.reshape"(%c0, %arg0) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2x1xi32>
  return %0 : tensor<2x1xi32>
}

// CHECK-LABEL: func.func @constant_of_one_element_takes_the_shape_of_the_result(
// CHECK-NEXT: %[[C:.*]] = arith.constant dense<5.000000e+00> : tensor<f32>
// CHECK-NEXT: return %[[C]]
func.func @constant_of_one_element_takes_the_shape_of_the_result(%arg0: tensor<0xi32>) -> tensor<f32> {
  %c0 = arith.constant dense<5.0> : tensor<1xf32>
  %0 = "tfl.reshape"(%c0, %arg0) : (tensor<1xf32>, tensor<0xi32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @constant_takes_the_rest_of_a_shape(
// CHECK-NEXT: %[[C:.*]] = "tfl.pseudo_const"() <{value = dense<{{\[}}[1], [2]]> : tensor<2x1xi32>}> : () -> tensor<?x?xi32>
// CHECK-NEXT: return %[[C]]
func.func @constant_takes_the_rest_of_a_shape() -> tensor<?x?xi32> {
  %c0 = arith.constant dense<[1, 2]> : tensor<2xi32>
  %c1 = arith.constant dense<[-1, 1]> : tensor<2xi32>
  %0 = "tfl.reshape"(%c0, %c1) : (tensor<2xi32>, tensor<2xi32>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

// CHECK-LABEL: func.func @constant_with_no_known_shape(
// CHECK-NEXT: constant
// CHECK-NEXT: %[[R:.*]] = "tfl.reshape"
// CHECK-NEXT: return %[[R]]
func.func @constant_with_no_known_shape(%arg0: tensor<2xi32>) -> tensor<?x?xi32> {
  %c0 = arith.constant dense<[1, 2]> : tensor<2xi32>
  %0 = "tfl.reshape"(%c0, %arg0) : (tensor<2xi32>, tensor<2xi32>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

// CHECK-LABEL: func.func @reshapes_merge(
// CHECK-NEXT: %[[R:.*]] = "tfl.reshape"(%arg0, %arg2) {{.*}} -> tensor<?x2x!quant.uniform<i8:f32, 2.5
// CHECK-NEXT: return %[[R]]
func.func @reshapes_merge(%x: tensor<6x!quant.uniform<i8:f32, 0.5>>, %first: tensor<3xi32>, %second: tensor<2xi32>) -> tensor<?x2x!quant.uniform<i8:f32, 0.25>> {
  %0 = "tfl.reshape"(%x, %first) : (tensor<6x!quant.uniform<i8:f32, 0.5>>, tensor<3xi32>) -> tensor<1x2x3x!quant.uniform<i8:f32, 0.5>>
  %1 = "tfl.reshape"(%0, %second) : (tensor<1x2x3x!quant.uniform<i8:f32, 0.5>>, tensor<2xi32>) -> tensor<?x2x!quant.uniform<i8:f32, 0.25>>
  return %1 : tensor<?x2x!quant.uniform<i8:f32, 0.25>>
}

// CHECK-LABEL: func.func @inner_reshape_stays_for_other_users(
// CHECK: %[[INNER:.*]] = "tfl.reshape"(%arg0, {{.*}} -> tensor<2x3xf32>
// CHECK-NEXT: %[[OUTER:.*]] = "tfl.reshape"(%arg0, {{.*}} -> tensor<3x2xf32>
// CHECK-NEXT: return %[[INNER]], %[[OUTER]]
func.func @inner_reshape_stays_for_other_users(%x: tensor<6xf32>) -> (tensor<2x3xf32>, tensor<3x2xf32>) {
  %first = arith.constant dense<[2, 3]> : tensor<2xi32>
  %second = arith.constant dense<[3, 2]> : tensor<2xi32>
  %0 = "tfl.reshape"(%x, %first) : (tensor<6xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %1 = "tfl.reshape"(%0, %second) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  return %0, %1 : tensor<2x3xf32>, tensor<3x2xf32>
}

// CHECK-LABEL: func.func @rank_of_dynamic_sizes(
// CHECK-NEXT: %[[C:.*]] = arith.constant dense<3> : tensor<i32>
// CHECK-NEXT: return %[[C]]
func.func @rank_of_dynamic_sizes(%arg0: tensor<?x?x2xf32>) -> tensor<i32> {
  %0 = "tfl.rank"(%arg0) : (tensor<?x?x2xf32>) -> tensor<i32>
  return %0 : tensor<i32>
}

// CHECK-LABEL: func.func @rank_in_its_declared_shape(
// CHECK-NEXT: %[[C:.*]] = arith.constant dense<2> : tensor<1xi32>
// CHECK-NEXT: return %[[C]]
func.func @rank_in_its_declared_shape() -> tensor<1xi32> {
  %c0 = arith.constant dense<1.0> : tensor<4x2xf32>
  %0 = "tfl.rank"(%c0) : (tensor<4x2xf32>) -> tensor<1xi32>
  return %0 : tensor<1xi32>
}

// CHECK-LABEL: func.func @rank_of_a_scalar(
// CHECK-NEXT: %[[C:.*]] = arith.constant dense<0> : tensor<i32>
// CHECK-NEXT: return %[[C]]
func.func @rank_of_a_scalar(%arg0: tensor<f32>) -> tensor<i32> {
  %0 = "tfl.rank"(%arg0) : (tensor<f32>) -> tensor<i32>
  return %0 : tensor<i32>
}

// CHECK-LABEL: func.func @rank_of_unranked(
// CHECK-NEXT: %[[R:.*]] = "tfl.rank"
// CHECK-NEXT: return %[[R]]
func.func @rank_of_unranked(%arg0: tensor<*xf32>) -> tensor<i32> {
  %0 = "tfl.rank"(%arg0) : (tensor<*xf32>) -> tensor<i32>
  return %0 : tensor<i32>
}

// CHECK-LABEL: func.func @transpose_of_a_constant(
// CHECK-NEXT: {{dense<...1., .3.., ..2., .4...>}} : tensor<2x2x1xi8>
// CHECK-NEXT: return
func.func @transpose_of_a_constant() -> tensor<2x2x1xi8> {
  %c0 = arith.constant dense<[[[1, 2], [3, 4]]]> : tensor<1x2x2xi8>
  %c1 = arith.constant dense<[2, 1, 0]> : tensor<3xi32>
  %0 = "tfl.transpose"(%c0, %c1) : (tensor<1x2x2xi8>, tensor<3xi32>) -> tensor<2x2x1xi8>
  return %0 : tensor<2x2x1xi8>
}

// CHECK-LABEL: func.func @transpose_of_a_constant_scalar(
// CHECK-NEXT: %[[C:.*]] = arith.constant dense<4.000000e+00> : tensor<f32>
// CHECK-NEXT: return %[[C]]
func.func @transpose_of_a_constant_scalar() -> tensor<f32> {
  %c0 = arith.constant dense<4.0> : tensor<f32>
  %c1 = arith.constant dense<> : tensor<0xi32>
  %0 = "tfl.transpose"(%c0, %c1) : (tensor<f32>, tensor<0xi32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @transpose_of_an_empty_constant(
// CHECK-NEXT: %[[C:.*]] = arith.constant dense<> : tensor<2x0xf32>
// CHECK-NEXT: return %[[C]]
func.func @transpose_of_an_empty_constant() -> tensor<2x0xf32> {
  %c0 = arith.constant dense<> : tensor<0x2xf32>
  %c1 = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = "tfl.transpose"(%c0, %c1) : (tensor<0x2xf32>, tensor<2xi32>) -> tensor<2x0xf32>
  return %0 : tensor<2x0xf32>
}

// CHECK-LABEL: func.func @transpose_of_a_quantized_constant(
// CHECK: %[[R:.*]] = "tfl.transpose"
// CHECK-NEXT: return %[[R]]
func.func @transpose_of_a_quantized_constant() -> tensor<2x1x!quant.uniform<i8:f32, 0.5>> {
  %x = "tfl.pseudo_qconst"() {qtype = tensor<1x2x!quant.uniform<i8:f32, 0.5>>, value = dense<[[1, 2]]> : tensor<1x2xi8>} : () -> tensor<1x2x!quant.uniform<i8:f32, 0.5>>
  %order = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = "tfl.transpose"(%x, %order) : (tensor<1x2x!quant.uniform<i8:f32, 0.5>>, tensor<2xi32>) -> tensor<2x1x!quant.uniform<i8:f32, 0.5>>
  return %0 : tensor<2x1x!quant.uniform<i8:f32, 0.5>>
}

// CHECK-LABEL: func.func @transpose_in_order(
// CHECK-NEXT: return %arg0
func.func @transpose_in_order(%arg0: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %c0 = arith.constant dense<[0, -1]> : tensor<2xi32>
  %0 = "tfl.transpose"(%arg0, %c0) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @transpose_of_a_square(
// CHECK-NEXT: constant
// CHECK-NEXT: %[[R:.*]] = "tfl.transpose"
// CHECK-NEXT: return %[[R]]
func.func @transpose_of_a_square(%arg0: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %c0 = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = "tfl.transpose"(%arg0, %c0) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @transpose_of_rank_7_loses_its_axes_of_one(
// CHECK-NEXT: %[[FEW:.*]] = arith.constant dense<[2, 3, 4]>
// CHECK-NEXT: %[[X:.*]] = "tfl.reshape"(%arg0, %[[FEW]])
// CHECK-NEXT: %[[ORDER:.*]] = arith.constant dense<[2, 0, 1]>
// CHECK-NEXT: %[[T:.*]] = "tfl.transpose"(%[[X]], %[[ORDER]])
// CHECK-NEXT: %[[ALL:.*]] = arith.constant dense<[4, 1, 2, 1, 1, 1, 3]>
// CHECK-NEXT: "tfl.reshape"(%[[T]], %[[ALL]])
func.func @transpose_of_rank_7_loses_its_axes_of_one(%arg0: tensor<2x1x3x1x1x4x1xf32>) -> tensor<4x1x2x1x1x1x3xf32> {
  %c0 = arith.constant dense<[5, 1, 0, 3, 4, 6, 2]> : tensor<7xi32>
  %0 = "tfl.transpose"(%arg0, %c0) : (tensor<2x1x3x1x1x4x1xf32>, tensor<7xi32>) -> tensor<4x1x2x1x1x1x3xf32>
  return %0 : tensor<4x1x2x1x1x1x3xf32>
}

// CHECK-LABEL: func.func @squeeze_of_no_axis(
// CHECK-NEXT: return %arg0
func.func @squeeze_of_no_axis(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tfl.squeeze"(%arg0) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @squeeze_of_dynamic_sizes(
// CHECK-NEXT: %[[R:.*]] = "tfl.squeeze"
// CHECK-NEXT: return %[[R]]
func.func @squeeze_of_dynamic_sizes(%arg0: tensor<?x3xf32>) -> tensor<*xf32> {
  %0 = "tfl.squeeze"(%arg0) : (tensor<?x3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK-LABEL: func.func @broadcast_that_adds_no_element(
// CHECK-NEXT: %[[S:.*]] = arith.constant dense<[1, 2]> : tensor<2xi32>
// CHECK-NEXT: "tfl.reshape"(%arg0, %[[S]])
func.func @broadcast_that_adds_no_element(%arg0: tensor<2xf32>) -> tensor<1x2xf32> {
  %c0 = arith.constant dense<[1, 2]> : tensor<2xi64>
  %0 = "tfl.broadcast_to"(%arg0, %c0) : (tensor<2xf32>, tensor<2xi64>) -> tensor<1x2xf32>
  return %0 : tensor<1x2xf32>
}

// CHECK-LABEL: func.func @tile_by_a_matrix_of_multiples(
// CHECK-NEXT: %[[C:.*]] = arith.constant dense<{{\[}}[1, 2, 1, 2]]> : tensor<1x4xi32>
// CHECK-NEXT: return %[[C]]
func.func @tile_by_a_matrix_of_multiples() -> tensor<1x4xi32> {
  %c0 = arith.constant dense<[[1, 2]]> : tensor<1x2xi32>
  %c1 = arith.constant dense<[[1, 2]]> : tensor<1x2xi32>
  %0 = "tfl.tile"(%c0, %c1) : (tensor<1x2xi32>, tensor<1x2xi32>) -> tensor<1x4xi32>
  return %0 : tensor<1x4xi32>
}

// CHECK-LABEL: func.func @broadcast_that_adds_elements(
// CHECK-NEXT: constant
// CHECK-NEXT: %[[R:.*]] = "tfl.broadcast_to"
// CHECK-NEXT: return %[[R]]
func.func @broadcast_that_adds_elements(%arg0: tensor<2xf32>) -> tensor<2x2xf32> {
  %c0 = arith.constant dense<2> : tensor<2xi32>
  %0 = "tfl.broadcast_to"(%arg0, %c0) : (tensor<2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}
