// RUN: tflower opt %s --tfl-optimize | filecheck %s

// CHECK-LABEL: @integer_weights_take_no_factor(
// CHECK: %[[WEIGHTS:.*]] = arith.constant dense<3> : tensor<2x2xi8>
// CHECK: %[[PRODUCT:.*]] = "tfl.fully_connected"(%arg0, %[[WEIGHTS]], %arg1)
// CHECK: tfl.mul(%[[PRODUCT]],
func.func @integer_weights_take_no_factor(%x: tensor<1x2xf32>, %bias: none) -> tensor<1x2xf32> {
  %weights = arith.constant dense<3> : tensor<2x2xi8>
  %half = arith.constant dense<0.5> : tensor<f32>
  %0 = "tfl.fully_connected"(%x, %weights, %bias) : (tensor<1x2xf32>, tensor<2x2xi8>, none) -> tensor<1x2xf32>
  %1 = tfl.mul(%0, %half) {fused_activation_function = "NONE"} : (tensor<1x2xf32>, tensor<f32>) -> tensor<1x2xf32>
  return %1 : tensor<1x2xf32>
}
