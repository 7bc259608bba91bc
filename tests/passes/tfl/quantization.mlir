// RUN: tflower opt %s --canonicalize | filecheck %s

// CHECK-LABEL: func.func @fake_quant_whose_range_is_handed_on
// CHECK: %[[X:.*]] = "tfl.round"
// CHECK-NEXT: "tfl.abs"(%[[X]])
// CHECK-NEXT: "tfl.exp"(%[[X]])
func.func @fake_quant_whose_range_is_handed_on(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  // Whole numbers are levels of this range, so the values are kept.
  %whole = "tfl.round"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %0 = "tfl.fake_quant"(%whole) {min = -64.0 : f32, max = 63.5 : f32, num_bits = 8 : i32, minmax = [-64.0, 63.5]} : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "tfl.abs"(%0) {minmax = [0.0, 6.0]} : (tensor<2xf32>) -> tensor<2xf32>
  %2 = "tfl.exp"(%0) {minmax = [1.0, 400.0]} : (tensor<2xf32>) -> tensor<2xf32>
  return %1, %2 : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: func.func @one_user_lacks_the_range
// CHECK-NEXT: %[[Q:.*]] = "tfl.fake_quant"
// CHECK-NEXT: "tfl.abs"(%[[Q]])
func.func @one_user_lacks_the_range(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %0 = "tfl.fake_quant"(%x) {min = 0.0 : f32, max = 6.0 : f32, num_bits = 8 : i32, minmax = [0.0, 6.0]} : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "tfl.abs"(%0) {minmax = [0.0, 6.0]} : (tensor<2xf32>) -> tensor<2xf32>
  return %1, %0 : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: func.func @fake_quant_lacks_the_range
// CHECK-NEXT: "tfl.fake_quant"
func.func @fake_quant_lacks_the_range(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "tfl.fake_quant"(%x) {min = 0.0 : f32, max = 6.0 : f32, num_bits = 8 : i32} : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "tfl.abs"(%0) {minmax = [0.0, 6.0]} : (tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: func.func @range_of_three_numbers
// CHECK-NEXT: "tfl.fake_quant"
func.func @range_of_three_numbers(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "tfl.fake_quant"(%x) {min = 0.0 : f32, max = 6.0 : f32, num_bits = 8 : i32, minmax = [0.0, 6.0]} : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "tfl.abs"(%0) {minmax = [0.0, 1.0, 6.0]} : (tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: func.func @compact_weights_stay_compact
// CHECK-DAG: "tfl.dequantize"(%{{.*}}) : (tensor<2xf16>)
// CHECK-DAG: "tfl.dequantize"(%{{.*}}) : (tensor<2x!quant
// CHECK-DAG: "tfl.densify"
func.func @compact_weights_stay_compact() -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %half = arith.constant dense<[1.0, 2.0]> : tensor<2xf16>
  %bytes = "tfl.pseudo_qconst"() {qtype = tensor<2x!quant.uniform<i8:f32, 0.5>>, value = dense<[1, 2]> : tensor<2xi8>} : () -> tensor<2x!quant.uniform<i8:f32, 0.5>>
  %floats = arith.constant dense<[0.0, 2.0]> : tensor<2xf32>
  %0 = "tfl.dequantize"(%half) : (tensor<2xf16>) -> tensor<2xf32>
  %1 = "tfl.dequantize"(%bytes) : (tensor<2x!quant.uniform<i8:f32, 0.5>>) -> tensor<2xf32>
  %2 = "tfl.densify"(%floats) : (tensor<2xf32>) -> tensor<2xf32>
  return %0, %1, %2 : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}
