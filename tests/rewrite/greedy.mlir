// RUN: tflower opt %s --tfl-optimize | filecheck %s

// Fused, the product would be taken after the update.
// CHECK-LABEL: @a_variable_is_read_where_it_was
// CHECK: %[[STATE:.*]] = "tfl.variable"
// CHECK-NEXT: %[[PRODUCT:.*]] = tfl.mul %[[STATE]], %arg0 {fused_activation_function = "NONE"}
// CHECK-NEXT: %[[COPY:.*]] = "tfl.reshape"(%[[STATE]]
// CHECK-NEXT: "acme.update"
// CHECK-NEXT: %[[RESULT:.*]] = "tfl.relu"(%[[PRODUCT]])
// CHECK-NEXT: return %[[RESULT]], %[[COPY]]
!floats = tensor<2xf32>
func.func @a_variable_is_read_where_it_was(%x: !floats) -> (!floats, !floats) {
  %shape = arith.constant dense<2> : tensor<1xi32>
  %state = "tfl.variable"() {id = 0 : i32} : () -> !floats
  %0 = tfl.mul %state, %x {fused_activation_function = "NONE"} : !floats
  %copy = "tfl.reshape"(%state, %shape) : (!floats, tensor<1xi32>) -> !floats
  "acme.update"(%state) : (!floats) -> ()
  %1 = "tfl.relu"(%0) : (!floats) -> !floats
  return %1, %copy : !floats, !floats
}

// CHECK-LABEL: @a_bias_of_the_wrong_length_is_left_alone
// CHECK: "tfl.fully_connected"
// CHECK-NEXT: tfl.add
func.func @a_bias_of_the_wrong_length_is_left_alone(%x: tensor<?x3xf32>) -> tensor<?x2xf32> {
  %bias = arith.constant dense<3.0> : tensor<4xf32>
  %term = arith.constant dense<[1.0, 2.0]> : !floats
  %0 = "tfl.fully_connected"(%x, %x, %bias) {fused_activation_function = "NONE"} : (tensor<?x3xf32>, tensor<?x3xf32>, tensor<4xf32>) -> tensor<?x2xf32>
  %1 = tfl.add(%0, %term) {fused_activation_function = "NONE"} : (tensor<?x2xf32>, !floats) -> tensor<?x2xf32>
  return %1 : tensor<?x2xf32>
}
