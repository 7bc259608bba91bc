// RUN: tflower opt %s --canonicalize | filecheck %s
// RUN: tflower opt %s --tfl-fit-runtime | filecheck %s
// RUN: tflower opt %s --tfl-optimize=enable-canonicalization=false | filecheck %s --check-prefix=OPTIMIZE

// CHECK-LABEL: @rows_as_a_vector(
// CHECK-DAG: %[[OWN:.*]] = "tfl.fully_connected"(%arg0{{.*}} -> tensor<2x3xf32>
// CHECK-DAG: %[[SHAPE:.*]] = arith.constant dense<6>
// CHECK: %[[R:.*]] = "tfl.reshape"(%[[OWN]], %[[SHAPE]])
// CHECK-NEXT: return %[[R]]
// OPTIMIZE: %[[ROWS:.*]] = "tfl.fully_connected"{{.*}} -> tensor<2x3xf32>
// OPTIMIZE: "tfl.reshape"(%[[ROWS]],
func.func @rows_as_a_vector(%a: tensor<2x4xf32>, %b: tensor<3x4xf32>, %c: tensor<3xf32>) -> tensor<6xf32> {
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3xf32>) -> tensor<6xf32>
  return %0 : tensor<6xf32>
}

// CHECK-LABEL: @a_quantized_result_keeps_its_scale(
// CHECK-DAG: %[[OWN:.*]] = "tfl.fully_connected"(%arg0{{.*}} -> tensor<2x3x!quant.uniform<i16
// CHECK-DAG: %[[SHAPE:.*]] = arith.constant dense<[3, 2]>
// CHECK: %[[R:.*]] = "tfl.reshape"(%[[OWN]], %[[SHAPE]])
// CHECK-NEXT: return %[[R]]
func.func @a_quantized_result_keeps_its_scale(%a: tensor<2x4x!quant.uniform<i8:f32, 0.5>>, %b: tensor<3x4x!quant.uniform<i8:f32, 0.5>>, %c: tensor<3xi32>) -> tensor<3x2x!quant.uniform<i16:f32, 0.25>> {
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2x4x!quant.uniform<i8:f32, 0.5>>, tensor<3x4x!quant.uniform<i8:f32, 0.5>>, tensor<3xi32>) -> tensor<3x2x!quant.uniform<i16:f32, 0.25>>
  return %0 : tensor<3x2x!quant.uniform<i16:f32, 0.25>>
}

// CHECK-LABEL: @the_shape_that_the_operands_give(
// CHECK: %[[R:.*]] = "tfl.max_pool_2d"
// CHECK-NEXT: return %[[R]]
func.func @the_shape_that_the_operands_give(%a: tensor<1x4x4x3xf32>) -> tensor<1x2x2x3xf32> {
  %0 = "tfl.max_pool_2d"(%a) {fused_activation_function = "NONE", padding = "SAME", stride_h = 2 : i32, stride_w = 2 : i32, filter_height = 2 : i32, filter_width = 2 : i32} : (tensor<1x4x4x3xf32>) -> tensor<1x2x2x3xf32>
  return %0 : tensor<1x2x2x3xf32>
}
