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
