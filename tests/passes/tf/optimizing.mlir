// RUN: tflower opt %s --tf-optimize | filecheck %s
// RUN: tflower opt %s --tfl-prepare-tf | filecheck %s

!image = tensor<1x2x2x2xf32>
!filter = tensor<1x1x2x2xf32>
!v = tensor<2xf32>

// CHECK-LABEL: @factors_fold_one_after_another
// CHECK-NEXT: %[[W:.*]] = "tf.Const"() <{value = dense<{{.*}}4.0{{.*}}9.0{{.*}}> : tensor<1x1x2x2xf32>
// CHECK-NEXT: %[[CONV:.*]] = "tf.Conv2D"(%arg0, %[[W]])
// CHECK-NEXT: %[[B:.*]] = "tf.Const"() <{value = dense<[4.0{{.*}}, 9.0
// CHECK-NEXT: %[[SUM:.*]] = "tf.AddV2"(%[[CONV]], %[[B]])
// CHECK-NEXT: return %[[SUM]]
func.func @factors_fold_one_after_another(%x: !image) -> !image {
  %w = "tf.Const"() {value = dense<1.0> : !filter} : () -> !filter
  %k = "tf.Const"() {value = dense<[2.0, 3.0]> : !v} : () -> !v
  %0 = "tf.Conv2D"(%x, %w) {padding = "SAME", strides = [1, 1, 1, 1]} : (!image, !filter) -> !image
  %1 = "tf.Mul"(%k, %0) : (!v, !image) -> !image
  %2 = "tf.BiasAdd"(%1, %k) : (!image, !v) -> !image
  %3 = "tf.Mul"(%2, %k) : (!image, !v) -> !image
  return %3 : !image
}

// CHECK-LABEL: @a_factor_along_another_axis_stays
// CHECK: "tf.Mul"
// CHECK: "tf.Mul"
func.func @a_factor_along_another_axis_stays(%x: !image) -> (!image, !image) {
  %w = "tf.Const"() {value = dense<1.0> : !filter} : () -> !filter
  %u = "tf.Const"() {value = dense<2.0> : !filter} : () -> !filter
  %k = "tf.Const"() {value = dense<[2.0, 3.0]> : !v} : () -> !v
  %column = "tf.Const"() {value = dense<[[2.0], [3.0]]> : tensor<2x1xf32>} : () -> tensor<2x1xf32>
  %0 = "tf.Conv2D"(%x, %w) {padding = "SAME", strides = [1, 1, 1, 1]} : (!image, !filter) -> !image
  %1 = "tf.Mul"(%0, %column) : (!image, tensor<2x1xf32>) -> !image
  %2 = "tf.Conv2D"(%x, %u) {data_format = "NCHW", padding = "SAME", strides = [1, 1, 1, 1]} : (!image, !filter) -> !image
  %3 = "tf.Mul"(%2, %k) : (!image, !v) -> !image
  return %1, %3 : !image, !image
}

// CHECK-LABEL: @a_broadcast_gets_the_lower_rank
// CHECK: %[[SMALL:.*]] = "tf.Reshape"(%arg0, {{.*}} -> tensor<1x2x1xf32>
// CHECK: %[[WIDE:.*]] = "tf.BroadcastTo"(%[[SMALL]], {{.*}} -> tensor<4x2x3xf32>
// CHECK-NEXT: return %[[WIDE]]
func.func @a_broadcast_gets_the_lower_rank(%x: tensor<2x1x1xf32>) -> tensor<4x2x3xf32> {
  %wide = "tf.Const"() {value = dense<[4, 1, 2, 3, 1]> : tensor<5xi32>} : () -> tensor<5xi32>
  %final = "tf.Const"() {value = dense<[4, 2, 3]> : tensor<3xi32>} : () -> tensor<3xi32>
  %0 = "tf.BroadcastTo"(%x, %wide) : (tensor<2x1x1xf32>, tensor<5xi32>) -> tensor<4x1x2x3x1xf32>
  %1 = "tf.Reshape"(%0, %final) : (tensor<4x1x2x3x1xf32>, tensor<3xi32>) -> tensor<4x2x3xf32>
  return %1 : tensor<4x2x3xf32>
}

// CHECK-LABEL: @a_reshape_that_merges_axes_stays_last
// CHECK: %[[WIDE:.*]] = "tf.BroadcastTo"(%arg0,
// CHECK: "tf.Reshape"(%[[WIDE]],
func.func @a_reshape_that_merges_axes_stays_last(%x: !v) -> tensor<6xf32> {
  %wide = "tf.Const"() {value = dense<[3, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %final = "tf.Const"() {value = dense<6> : tensor<1xi32>} : () -> tensor<1xi32>
  %0 = "tf.BroadcastTo"(%x, %wide) : (!v, tensor<2xi32>) -> tensor<3x2xf32>
  %1 = "tf.Reshape"(%0, %final) : (tensor<3x2xf32>, tensor<1xi32>) -> tensor<6xf32>
  return %1 : tensor<6xf32>
}
