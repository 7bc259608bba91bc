// RUN: tflower opt %s --tfl-mark-trained-ranges | filecheck %s

!x = tensor<2x2xf32>

// CHECK-LABEL: @activations
// CHECK: "tfl.quantize"(%arg0) {{.*}}<i8:f32, 5.0e-01:-118>
// CHECK: "tfl.quantize"(%arg0) {{.*}}<i8<113:127>:f32, 1.0e+00:120>
// CHECK: "tfl.quantize"(%arg0) {{.*}}<i16<31744:32767>:f32:0, {5.0e-01:32256,2.0e+00:32256}>
// CHECK-NOT: "tf.
// CHECK: return
func.func @activations(%x: !x) -> (!x, !x, !x) {
  %low = "tf.Const"() {value = dense<[-256.0, -1024.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %high = "tf.Const"() {value = dense<1.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.FakeQuantWithMinMaxArgs"(%x) {min = -5.0, max = 122.5} : (!x) -> !x
  %1 = "tf.FakeQuantWithMinMaxArgs"(%x) {min = -7.0, max = 7.0, num_bits = 4, narrow_range = true} : (!x) -> !x
  %2 = "tf.QuantizeAndDequantizeV4"(%x, %low, %high) {num_bits = 10, range_given = true, axis = 0} : (!x, tensor<2xf32>, tensor<2xf32>) -> !x
  return %0, %1, %2 : !x, !x, !x
}

// CHECK-LABEL: @weights_and_ranges_from_the_run
// CHECK: "tf.FakeQuantWithMinMaxArgs"
// CHECK: "tf.FakeQuantWithMinMaxVars"
func.func @weights_and_ranges_from_the_run(%x: !x, %low: tensor<f32>) -> (!x, !x) {
  %w = "tf.Const"() {value = dense<0.3> : !x} : () -> !x
  %high = "tf.Const"() {value = dense<100.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.FakeQuantWithMinMaxArgs"(%w) : (!x) -> !x
  %1 = "tf.FakeQuantWithMinMaxVars"(%x, %low, %high) : (!x, tensor<f32>, tensor<f32>) -> !x
  return %0, %1 : !x, !x
}
