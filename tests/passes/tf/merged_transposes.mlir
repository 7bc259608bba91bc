// RUN: tflower opt %s --tf-move-transposes=direction=begin | filecheck %s
// RUN: tflower opt %s --tf-move-transposes=direction=end | filecheck %s

// CHECK-LABEL: @transposes_that_meet_become_one
// CHECK-NOT: "tf.Transpose"
// CHECK: %[[ORDER:.*]] = "tf.Const"() <{value = dense<[0, 2, 1]>
// CHECK-NEXT: "tf.Transpose"(%{{.*}}, %[[ORDER]])
// CHECK-NOT: "tf.Transpose"
func.func @transposes_that_meet_become_one(%x: tensor<2x3x4xf32>) -> tensor<2x4x3xf32> {
  %swap = "tf.Const"() {value = dense<[1, 0, 2]> : tensor<3xi32>} : () -> tensor<3xi32>
  %turn = "tf.Const"() {value = dense<[1, 2, 0]> : tensor<3xi32>} : () -> tensor<3xi32>
  %0 = "tf.Transpose"(%x, %swap) : (tensor<2x3x4xf32>, tensor<3xi32>) -> tensor<3x2x4xf32>
  %two = "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "tf.Mul"(%0, %two) : (tensor<3x2x4xf32>, tensor<f32>) -> tensor<3x2x4xf32>
  %2 = "tf.Transpose"(%1, %turn) : (tensor<3x2x4xf32>, tensor<3xi32>) -> tensor<2x4x3xf32>
  return %2 : tensor<2x4x3xf32>
}
