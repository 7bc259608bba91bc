// RUN: tflower opt %s --canonicalize | filecheck %s

// CHECK-LABEL: @zero_bias(
// CHECK-NEXT: %[[NONE:.*]] = "tfl.no_value"
// CHECK-NEXT: "tfl.fully_connected"(%arg0, %arg1, %[[NONE]])
func.func @zero_bias(%a: tensor<2x4xf32>, %b: tensor<3x4xf32>) -> tensor<2x3xf32> {
  %c = arith.constant dense<0.0> : tensor<3xf32>
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @a_window_too_large_to_fold(
// CHECK: %[[R:.*]] = "tfl.conv_2d"
// CHECK-NEXT: return %[[R]]
func.func @a_window_too_large_to_fold() -> tensor<1x1x1x1xf32> {
  %a = arith.constant dense<1.0> : tensor<1x2x2x1xf32>
  %b = arith.constant dense<1.0> : tensor<1x2x2x1xf32>
  %c = arith.constant dense<1.0> : tensor<1xf32>
  %0 = "tfl.conv_2d"(%a, %b, %c) {fused_activation_function = "NONE", padding = "SAME", stride_h = 2 : i32, stride_w = 2 : i32, dilation_h_factor = 2147483647 : i32} : (tensor<1x2x2x1xf32>, tensor<1x2x2x1xf32>, tensor<1xf32>) -> tensor<1x1x1x1xf32>
  return %0 : tensor<1x1x1x1xf32>
}

// CHECK-LABEL: @constants_without_a_bias(
// CHECK-NEXT: %[[R:[a-z0-9_]+]] = {{.*}}dense<1.100000e+01> : tensor<1xf32>
// CHECK-NEXT: return %[[R]]
func.func @constants_without_a_bias() -> tensor<1xf32> {
  %a = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %b = arith.constant dense<[[3.0, 4.0]]> : tensor<1x2xf32>
  %c = "tfl.no_value"() {value} : () -> none
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2xf32>, tensor<1x2xf32>, none) -> tensor<1xf32>
  return %0 : tensor<1xf32>
}
