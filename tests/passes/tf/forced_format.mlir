// RUN: tflower opt %s --split-input-file --verify-diagnostics --tf-layout-assignment=force-data-format=NCHW | filecheck %s

// CHECK-LABEL: @attributes_are_permuted
// CHECK-NEXT: %[[IN:.*]] = "tf.Const"() <{value = dense<[0, 3, 1, 2]> : tensor<4xi64>}>
// CHECK-NEXT: %[[X:.*]] = "tf.Transpose"(%arg0, %[[IN]]) {_mark, device = "d"} : {{.*}} -> tensor<1x2x5x6xf32>
// CHECK-NEXT: %[[Y:.*]] = "tf.Conv2D"(%[[X]], %arg1) <{data_format = "NCHW", dilations = [1, 1, 2, 1], explicit_paddings = [0, 0, 0, 0, 1, 2, 3, 4], padding = "EXPLICIT", strides = [1, 1, 2, 3]}> {_mark, device = "d", note} : {{.*}} -> tensor<1x7x3x?xf32>
// CHECK-NEXT: %[[OUT:.*]] = "tf.Const"() <{value = dense<[0, 2, 3, 1]> : tensor<4xi64>}>
// CHECK-NEXT: %[[BACK:.*]] = "tf.Transpose"(%[[Y]], %[[OUT]]) {{.*}} -> tensor<1x3x?x7xf32>
// CHECK-NEXT: return %[[BACK]]
func.func @attributes_are_permuted(%x: tensor<1x5x6x2xf32>, %w: tensor<2x2x2x7xf32>) -> tensor<1x3x?x7xf32> {
  %0 = "tf.Conv2D"(%x, %w) {dilations = [1, 2, 1, 1], explicit_paddings = [0, 0, 1, 2, 3, 4, 0, 0], padding = "EXPLICIT", strides = [1, 2, 3, 1], device = "d", _mark, note} : (tensor<1x5x6x2xf32>, tensor<2x2x2x7xf32>) -> tensor<1x3x?x7xf32>
  return %0 : tensor<1x3x?x7xf32>
}

// -----

!image = tensor<2x3x4x5xf32>
!v = tensor<5xf32>

// CHECK-LABEL: @only_images_are_transposed
// CHECK: %[[X:.*]] = "tf.Transpose"(%arg0,
// CHECK-NEXT: %[[NORM:.*]]:6 = "tf.FusedBatchNormV3"(%[[X]], %arg1, %arg1, %arg1, %arg1) <{data_format = "NCHW"{{.*}} -> (tensor<2x5x3x4xf32>, tensor<5xf32>,
// CHECK: %[[Y:.*]] = "tf.Transpose"(%[[NORM]]#0,
// CHECK-NEXT: return %[[Y]], %[[NORM]]#1
func.func @only_images_are_transposed(%x: !image, %v: !v) -> (!image, !v) {
  %0:6 = "tf.FusedBatchNormV3"(%x, %v, %v, %v, %v) : (!image, !v, !v, !v, !v) -> (!image, !v, !v, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
  return %0#0, %0#1 : !image, !v
}

// CHECK-LABEL: @an_unranked_result_stays_unranked
// CHECK: "tf.MaxPool"({{.*}} explicit_paddings = [], ksize = [1, 1, 2, 3]{{.*}} -> tensor<*xf32>
func.func @an_unranked_result_stays_unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tf.MaxPool"(%x) {ksize = [1, 2, 3, 1], padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK-LABEL: @the_sizes_of_an_image_are_permuted_and_those_of_a_filter_are_not
// CHECK: %[[FILTER:.*]] = "tf.Const"() <{value = dense<[1, 2, 5, 5]>
// CHECK: %[[W:.*]] = "tf.Conv2DBackpropFilter"(%{{.*}}, %[[FILTER]], %{{.*}}) <{data_format = "NCHW"
// CHECK: %[[SIZES:.*]] = "tf.DataFormatVecPermute"(%{{.*}}) <{dst_format = "NCHW", src_format = "NHWC"}>
// CHECK: "tf.Conv2DBackpropInput"(%[[SIZES]], %[[W]],
func.func @the_sizes_of_an_image_are_permuted_and_those_of_a_filter_are_not(%x: tensor<?x3x4x5xf32>) -> tensor<*xf32> {
  %filter = "tf.Const"() {value = dense<[1, 2, 5, 5]> : tensor<4xi32>} : () -> tensor<4xi32>
  %0 = "tf.Conv2DBackpropFilter"(%x, %filter, %x) {padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<?x3x4x5xf32>, tensor<4xi32>, tensor<?x3x4x5xf32>) -> tensor<1x2x5x5xf32>
  %sizes = "tf.Shape"(%x) : (tensor<?x3x4x5xf32>) -> tensor<4xi32>
  %1 = "tf.Conv2DBackpropInput"(%sizes, %0, %x) {padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<4xi32>, tensor<1x2x5x5xf32>, tensor<?x3x4x5xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// CHECK-LABEL: @without_a_permutation_nothing_changes
// CHECK-NEXT: "tf.BiasAdd"(%arg0, %arg2) <{data_format = "NHWC"}>
// CHECK-NEXT: "tf.BiasAdd"(%arg1, %arg2) <{data_format = "NCHW"}>
// CHECK-NEXT: "tf.FusedBatchNormV3"(%arg3, {{.*}}data_format = "NDHWC"
func.func @without_a_permutation_nothing_changes(%a: tensor<2x5xf32>, %b: tensor<1x5x2x2xf32>, %v: !v, %c: tensor<1x2x2x2x5xf32>) {
  %0 = "tf.BiasAdd"(%a, %v) : (tensor<2x5xf32>, !v) -> tensor<2x5xf32>
  %1 = "tf.BiasAdd"(%b, %v) {data_format = "NCHW"} : (tensor<1x5x2x2xf32>, !v) -> tensor<1x5x2x2xf32>
  %2:6 = "tf.FusedBatchNormV3"(%c, %v, %v, %v, %v) {data_format = "NDHWC"} : (tensor<1x2x2x2x5xf32>, !v, !v, !v, !v) -> (tensor<*xf32>, !v, !v, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @a_list_of_another_length(%x: tensor<*xf32>) -> tensor<*xf32> {
  // expected-error@+1 {{needs 8 entries in [1, 2, 3] to permute them}}
  %0 = "tf.Conv2D"(%x, %x) {explicit_paddings = [1, 2, 3], padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
