// RUN: tflower opt %s --tfl-quantize | filecheck %s
// RUN: tflower opt %s --tfl-quantize=activations=16 | filecheck %s --check-prefix=WIDE

!x = tensor<1x2xf32>
!halves = tensor<1x2x!quant.uniform<i8:f32, 0.5:-1>>
!unsigned = tensor<1x2x!quant.uniform<u8:f32, 0.25:100>>
!narrow = tensor<1x2x!quant.uniform<i8<-127:127>:f32, 0.5>>
!weights = tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.125>>

// CHECK-LABEL: @a_layer_between_two_ranges
// CHECK: %[[X:.*]] = "tfl.quantize"(%arg0) {{.*}}<i8:f32, 5.0e-01:-1>
// CHECK: %[[W:.*]] = "tfl.pseudo_qconst"{{.*}}<i8:f32, 1.25e-01>{{.*}}[8, -3], [1, 127]
// CHECK: %[[B:.*]] = "tfl.pseudo_qconst"{{.*}}<i32:f32, 6.25e-02>{{.*}}[16, -8]
// CHECK: %[[Y:.*]] = "tfl.fully_connected"(%[[X]], %[[W]], %[[B]]) {{.*}}"RELU"{{.*}}<i8:f32, 2.5e-01:-28>>{{$}}
// CHECK-NEXT: "tfl.dequantize"(%[[Y]])
// WIDE-LABEL: @a_layer_between_two_ranges
// WIDE: "tfl.fully_connected"{{.*}}<i64:f32, 6.25e-02>{{.*}}<i16:f32, 2.5e-01>>{{$}}
// WIDE: tfl.minimum
func.func @a_layer_between_two_ranges(%x: !x) -> !x {
  %w = arith.constant dense<[[1.0, -0.4], [0.1, 99.0]]> : tensor<2x2xf32>
  %b = arith.constant dense<[1.0, -0.5]> : tensor<2xf32>
  %0 = "tfl.quantize"(%x) {qtype = !halves} : (!x) -> !halves
  %1 = "tfl.dequantize"(%0) : (!halves) -> !x
  %2 = "tfl.quantize"(%w) {qtype = !weights} : (tensor<2x2xf32>) -> !weights
  %3 = "tfl.dequantize"(%2) : (!weights) -> tensor<2x2xf32>
  %4 = "tfl.fully_connected"(%1, %3, %b) {fused_activation_function = "RELU"} : (!x, tensor<2x2xf32>, tensor<2xf32>) -> !x
  %5 = "tfl.quantize"(%4) {qtype = !unsigned} : (!x) -> !unsigned
  %6 = "tfl.dequantize"(%5) : (!unsigned) -> !x
  return %6 : !x
}

// CHECK-LABEL: @a_storage_range_becomes_a_clamp
// CHECK-DAG: %[[X:.*]] = "tfl.quantize"(%arg0) {{.*}}<i8:f32, 5.0e-01>
// CHECK-DAG: %[[LOW:.*]] = "tfl.pseudo_qconst"{{.*}}dense<-127>
// CHECK: tfl.maximum{{"?}}(%[[X]], %[[LOW]])
// CHECK-NOT: tfl.minimum
// CHECK: return
func.func @a_storage_range_becomes_a_clamp(%x: !x) -> !x {
  %0 = "tfl.quantize"(%x) {qtype = !narrow} : (!x) -> !narrow
  %1 = "tfl.dequantize"(%0) : (!narrow) -> !x
  return %1 : !x
}

// CHECK-LABEL: @an_op_without_a_range_stays_in_float
// CHECK: %[[X:.*]] = "tfl.dequantize"
// CHECK-NEXT: "tfl.exp"(%[[X]]) : (tensor<1x2xf32>) -> tensor<1x2xf32>
func.func @an_op_without_a_range_stays_in_float(%x: !x) -> !x {
  %0 = "tfl.quantize"(%x) {qtype = !halves} : (!x) -> !halves
  %1 = "tfl.dequantize"(%0) : (!halves) -> !x
  %2 = "tfl.exp"(%1) : (!x) -> !x
  return %2 : !x
}
