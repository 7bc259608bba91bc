// RUN: tflower opt %s --canonicalize | filecheck %s

!row = tensor<1x2xf32>
!bias = tensor<2xf32>
!weights = tensor<2x2x!quant.uniform<i8:f32, 0.5>>

// CHECK-LABEL: func.func @zero_projection_bias_goes
// CHECK-NOT: arith.constant
// CHECK: %[[NONE:.*]] = "tfl.no_value"
// CHECK: %[[RESULT:.*]] = "tfl.lstm"({{.*}}, %arg2, %arg1, %{{[0-9]+}}, %arg3, %arg4, {{.*}} cell_clip = 3.0
// CHECK-NOT: "tfl.lstm"
// CHECK: return %[[RESULT]]
func.func @zero_projection_bias_goes(%x: !row, %w: !weights, %b: !bias, %h: !row, %c: !row) -> !row {
  %no = "tfl.no_value"() {value} : () -> none
  %k = arith.constant dense<0.0> : tensor<2xf32>
  %0 = "tfl.lstm"(%x, %w, %w, %w, %w, %w, %w, %w, %w, %no, %no, %no, %b, %b, %b, %b, %w, %k, %h, %c, %no, %no, %no, %no) ({}) {fused_activation_function = "TANH", cell_clip = 3.0 : f32} : (!row, !weights, !weights, !weights, !weights, !weights, !weights, !weights, !weights, none, none, none, !bias, !bias, !bias, !bias, !weights, !bias, !row, !row, none, none, none, none) -> !row
  return %0 : !row
}

// CHECK-LABEL: func.func @other_projection_bias_stays
// CHECK: %[[K:.*]] = arith.constant
// CHECK: "tfl.lstm"({{.*}}, %[[K]],
func.func @other_projection_bias_stays(%x: !row, %w: !weights, %b: !bias, %h: !row, %c: !row) -> !row {
  %no = "tfl.no_value"() {value} : () -> none
  %k = arith.constant dense<[0.0, 1.0]> : tensor<2xf32>
  %0 = "tfl.lstm"(%x, %w, %w, %w, %w, %w, %w, %w, %w, %no, %no, %no, %b, %b, %b, %b, %w, %k, %h, %c, %no, %no, %no, %no) ({}) {fused_activation_function = "TANH", cell_clip = 3.0 : f32} : (!row, !weights, !weights, !weights, !weights, !weights, !weights, !weights, !weights, none, none, none, !bias, !bias, !bias, !bias, !weights, !bias, !row, !row, none, none, none, none) -> !row
  return %0 : !row
}

// CHECK-LABEL: func.func @zero_input_gate_bias_stays
// CHECK: %[[K:.*]] = arith.constant
// CHECK: "tfl.lstm"({{.*}}, %[[K]],
func.func @zero_input_gate_bias_stays(%x: !row, %w: !weights, %b: !bias, %h: !row, %c: !row) -> !row {
  %no = "tfl.no_value"() {value} : () -> none
  %k = arith.constant dense<0.0> : tensor<2xf32>
  %0 = "tfl.lstm"(%x, %w, %w, %w, %w, %w, %w, %w, %w, %no, %no, %no, %k, %b, %b, %b, %w, %b, %h, %c, %no, %no, %no, %no) ({}) {fused_activation_function = "TANH", cell_clip = 3.0 : f32} : (!row, !weights, !weights, !weights, !weights, !weights, !weights, !weights, !weights, none, none, none, !bias, !bias, !bias, !bias, !weights, !bias, !row, !row, none, none, none, none) -> !row
  return %0 : !row
}
