// RUN: tflower opt %s --tf-move-transposes=direction=begin | filecheck %s --check-prefixes=CHECK,BEGIN
// RUN: tflower opt %s --tf-move-transposes=direction=end | filecheck %s --check-prefixes=CHECK,END,FOLD
// RUN: tflower opt %s "--tf-move-transposes=direction=end fold-transpose-in-ops=false" | filecheck %s --check-prefixes=CHECK,END,KEEP
// RUN: tflower opt %s --tf-layout-optimization=force-data-format=NCHW | filecheck %s --check-prefixes=CHECK,NCHW

!first = tensor<2x3x4x6xf32>
!last = tensor<2x4x6x3xf32>
!any = tensor<*xf32>
!order = tensor<4xi32>

// CHECK-LABEL: @transpose_at_the_end
// BEGIN-DAG: %[[A:.*]] = "tf.Transpose"(%arg0,
// BEGIN-DAG: %[[B:.*]] = "tf.Transpose"(%arg1,
// BEGIN-DAG: %[[TANH:.*]] = "tf.Tanh"(%[[A]]) {device = "d"} : (tensor<2x4x6x3xf32>) -> tensor<2x4x6x3xf32>
// BEGIN-DAG: %[[SQUARE:.*]] = "tf.Mul"(%[[TANH]], %[[TANH]])
// BEGIN: %[[SUM:.*]] = "tf.AddV2"(%[[SQUARE]], %[[B]]) : (tensor<2x4x6x3xf32>, tensor<2x1x1x3xf32>)
// BEGIN-NEXT: return %[[SUM]]
func.func @transpose_at_the_end(%a: !first, %b: tensor<2x3x1x1xf32>) -> !last {
  %p = "tf.Const"() {value = dense<[0, 2, 3, 1]> : !order} : () -> !order
  %0 = "tf.Tanh"(%a) {device = "d"} : (!first) -> !first
  %1 = "tf.Mul"(%0, %0) : (!first, !first) -> !first
  %2 = "tf.AddV2"(%1, %b) : (!first, tensor<2x3x1x1xf32>) -> !first
  %3 = "tf.Transpose"(%2, %p) : (!first, !order) -> !last
  return %3 : !last
}

// CHECK-LABEL: @another_user_or_a_lower_rank_is_in_the_way
// BEGIN: %[[TANH:.*]] = "tf.Tanh"(%arg0)
// BEGIN-NEXT: "tf.Transpose"(%[[TANH]],
// BEGIN-NEXT: %[[SUM:.*]] = "tf.AddV2"(%arg0, %arg1)
// BEGIN-NEXT: "tf.Transpose"(%[[SUM]],
func.func @another_user_or_a_lower_rank_is_in_the_way(%a: !first, %b: tensor<6xf32>) -> (!first, !last, !last) {
  %p = "tf.Const"() {value = dense<[0, 2, 3, 1]> : !order} : () -> !order
  %0 = "tf.Tanh"(%a) : (!first) -> !first
  %1 = "tf.Transpose"(%0, %p) : (!first, !order) -> !last
  %2 = "tf.AddV2"(%a, %b) : (!first, tensor<6xf32>) -> !first
  %3 = "tf.Transpose"(%2, %p) : (!first, !order) -> !last
  return %0, %1, %3 : !first, !last, !last
}

// CHECK-LABEL: @transposes_at_the_beginning
// END-NEXT: %[[SUM:.*]] = "tf.Sub"(%arg0, %arg1) : (tensor<2x3x1x1xf32>, tensor<2x3x4x6xf32>) -> tensor<2x3x4x6xf32>
// END-NEXT: %[[RELU:.*]] = "tf.Relu"(%[[SUM]])
// END-NEXT: %[[P:.*]] = "tf.Const"() <{value = dense<[0, 2, 3, 1]> : tensor<4xi32>}>
// END-NEXT: %[[Y:.*]] = "tf.Transpose"(%[[RELU]], %[[P]])
// END-NEXT: return %[[Y]]
func.func @transposes_at_the_beginning(%a: tensor<2x3x1x1xf32>, %b: !first) -> !last {
  %p = "tf.Const"() {value = dense<[0, 2, 3, 1]> : !order} : () -> !order
  %0 = "tf.Transpose"(%a, %p) : (tensor<2x3x1x1xf32>, !order) -> tensor<2x1x1x3xf32>
  %1 = "tf.Transpose"(%b, %p) : (!first, !order) -> !last
  %2 = "tf.Sub"(%0, %1) : (tensor<2x1x1x3xf32>, !last) -> !last
  %3 = "tf.Relu"(%2) : (!last) -> !last
  return %3 : !last
}

// CHECK-LABEL: @an_operand_without_the_transpose_is_in_the_way
// END: %[[A:.*]] = "tf.Transpose"(%arg0,
// END-NEXT: "tf.AddV2"(%[[A]], %arg1)
func.func @an_operand_without_the_transpose_is_in_the_way(%a: !first, %b: !last) -> !last {
  %p = "tf.Const"() {value = dense<[0, 2, 3, 1]> : !order} : () -> !order
  %0 = "tf.Transpose"(%a, %p) : (!first, !order) -> !last
  %1 = "tf.AddV2"(%0, %b) : (!last, !last) -> !last
  return %1 : !last
}

// CHECK-LABEL: @transposes_that_meet_cancel
// CHECK-NEXT: %[[Y:.*]] = "tf.Relu"(%arg0)
// CHECK-NEXT: return %[[Y]]
func.func @transposes_that_meet_cancel(%x: !first) -> !first {
  %p = "tf.Const"() {value = dense<[0, 2, 3, 1]> : !order} : () -> !order
  %q = "tf.Const"() {value = dense<[0, 3, 1, 2]> : !order} : () -> !order
  %0 = "tf.Transpose"(%x, %p) : (!first, !order) -> !last
  %1 = "tf.Relu"(%0) : (!last) -> !last
  %2 = "tf.Transpose"(%1, %q) : (!last, !order) -> !first
  return %2 : !first
}

// CHECK-LABEL: @transposes_cancel_after_other_ops
// CHECK-NEXT: %[[A:.*]] = "tf.Tanh"(%arg0)
// CHECK-NEXT: %[[B:.*]] = "tf.Relu"(%[[A]])
// CHECK-NEXT: return %[[B]]
func.func @transposes_cancel_after_other_ops(%x: !first) -> !first {
  %p = "tf.Const"() {value = dense<[0, 2, 3, 1]> : !order} : () -> !order
  %q = "tf.Const"() {value = dense<[0, 3, 1, 2]> : !order} : () -> !order
  %0 = "tf.Tanh"(%x) : (!first) -> !first
  %1 = "tf.Transpose"(%0, %p) : (!first, !order) -> !last
  %2 = "tf.Relu"(%1) : (!last) -> !last
  %3 = "tf.Transpose"(%2, %q) : (!last, !order) -> !first
  return %3 : !first
}

// CHECK-LABEL: @two_transposes_in_a_row_both_move
// BEGIN: %[[A:.*]] = "tf.Tanh"
// BEGIN-NEXT: %[[B:.*]] = "tf.Relu"(%[[A]])
// BEGIN-NEXT: return %[[B]]
// END: %[[A:.*]] = "tf.Tanh"(%arg0)
// END-NEXT: "tf.Relu"(%[[A]])
func.func @two_transposes_in_a_row_both_move(%x: !first) -> !any {
  %p = "tf.Const"() {value = dense<[0, 2, 3, 1]> : !order} : () -> !order
  %0 = "tf.Tanh"(%x) : (!first) -> !first
  %1 = "tf.Transpose"(%0, %p) : (!first, !order) -> !last
  %2 = "tf.Transpose"(%1, %p) : (!last, !order) -> !any
  %3 = "tf.Relu"(%2) : (!any) -> !any
  return %3 : !any
}

// CHECK-LABEL: @pooling_takes_on_nchw
// FOLD-NEXT: %[[Y:.*]] = "tf.MaxPool"(%arg0) <{data_format = "NCHW", explicit_paddings = [], ksize = [1, 1, 2, 3], padding = "VALID", strides = [1, 1, 2, 1]}> {{.*}} -> tensor<2x3x2x4xf32>
// FOLD: "tf.Transpose"(%[[Y]], {{.*}} -> tensor<2x2x4x3xf32>
// KEEP: %[[X:.*]] = "tf.Transpose"(%arg0,
// KEEP-NEXT: "tf.MaxPool"(%[[X]]) <{data_format = "NHWC"
func.func @pooling_takes_on_nchw(%x: !first) -> tensor<2x2x4x3xf32> {
  %p = "tf.Const"() {value = dense<[0, 2, 3, 1]> : !order} : () -> !order
  %0 = "tf.Transpose"(%x, %p) : (!first, !order) -> !last
  %1 = "tf.MaxPool"(%0) {ksize = [1, 2, 3, 1], padding = "VALID", strides = [1, 2, 1, 1]} : (!last) -> tensor<2x2x4x3xf32>
  return %1 : tensor<2x2x4x3xf32>
}

// CHECK-LABEL: @pooling_takes_on_nhwc_unless_nchw_is_forced
// FOLD-NEXT: "tf.MaxPool"(%arg0) <{data_format = "NHWC", explicit_paddings = [], ksize = [1, 2, 3, 1]
// NCHW: "tf.MaxPool"(%{{.*}}) <{data_format = "NCHW"
func.func @pooling_takes_on_nhwc_unless_nchw_is_forced(%x: !last) -> !any {
  %q = "tf.Const"() {value = dense<[0, 3, 1, 2]> : !order} : () -> !order
  %0 = "tf.Transpose"(%x, %q) : (!last, !order) -> !first
  %1 = "tf.MaxPool"(%0) {data_format = "NCHW", ksize = [1, 1, 2, 3], padding = "VALID", strides = [1, 1, 1, 1]} : (!first) -> !any
  return %1 : !any
}

// CHECK-LABEL: @no_other_permutation_folds_into_a_format
// END: %[[X:.*]] = "tf.Transpose"(%arg0,
// END-NEXT: "tf.MaxPool"(%[[X]]) <{data_format = "NHWC"
func.func @no_other_permutation_folds_into_a_format(%x: !last) -> !any {
  %q = "tf.Const"() {value = dense<[0, 3, 1, 2]> : !order} : () -> !order
  %0 = "tf.Transpose"(%x, %q) : (!last, !order) -> !first
  %1 = "tf.MaxPool"(%0) {ksize = [1, 2, 3, 1], padding = "VALID", strides = [1, 1, 1, 1]} : (!first) -> !any
  return %1 : !any
}

// CHECK-LABEL: @batch_norm_takes_it_on_only_at_inference
// FOLD: %[[NORM:.*]]:6 = "tf.FusedBatchNormV3"(%arg0, {{.*}}data_format = "NCHW"
// FOLD: %[[Y:.*]] = "tf.Transpose"(%[[NORM]]#0,
// FOLD-NEXT: "tf.FusedBatchNormV3"(%[[Y]], {{.*}}data_format = "NHWC"
func.func @batch_norm_takes_it_on_only_at_inference(%x: !first, %v: tensor<3xf32>) -> !last {
  %p = "tf.Const"() {value = dense<[0, 2, 3, 1]> : !order} : () -> !order
  %0 = "tf.Transpose"(%x, %p) : (!first, !order) -> !last
  %1:6 = "tf.FusedBatchNormV3"(%0, %v, %v, %v, %v) {epsilon = 9.0 : f32, is_training = false} : (!last, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> (!last, !any, !any, !any, !any, !any)
  %2:6 = "tf.FusedBatchNormV3"(%1#0, %v, %v, %v, %v) : (!last, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> (!last, !any, !any, !any, !any, !any)
  return %2#0 : !last
}

// CHECK-LABEL: @paddings_and_axes_are_renumbered
// FOLD: %[[PADS:.*]] = "tf.Const"() <{value = dense<{{\[}}[0, 0], [5, 6], [1, 2], [3, 4]]>
// FOLD-NEXT: %[[PAD:.*]] = "tf.Pad"(%arg0, %[[PADS]])
// FOLD: %[[AXES:.*]] = "tf.Const"() <{value = dense<[2, 3]> : tensor<2xi32>}>
// FOLD-NEXT: %[[MEAN:.*]] = "tf.Mean"(%[[PAD]], %[[AXES]])
// FOLD: %[[SUM:.*]] = "tf.Sum"(%[[PAD]], {{.*}} -> tensor<2x14x13xf32>
// FOLD: %[[BACK:.*]] = "tf.Transpose"(%[[SUM]],
// FOLD-NEXT: return %[[MEAN]], %[[BACK]]
func.func @paddings_and_axes_are_renumbered(%x: !first) -> (!any, tensor<2x13x14xf32>) {
  %p = "tf.Const"() {value = dense<[0, 2, 3, 1]> : !order} : () -> !order
  %pads = "tf.Const"() {value = dense<[[0, 0], [1, 2], [3, 4], [5, 6]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %axes = "tf.Const"() {value = dense<[1, -2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %rows = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Transpose"(%x, %p) : (!first, !order) -> !last
  %1 = "tf.Pad"(%0, %pads) : (!last, tensor<4x2xi32>) -> !any
  %2 = "tf.Mean"(%1, %axes) : (!any, tensor<2xi32>) -> !any
  %3 = "tf.Sum"(%1, %rows) : (!any, tensor<i32>) -> tensor<2x13x14xf32>
  return %2, %3 : !any, tensor<2x13x14xf32>
}

// CHECK-LABEL: @a_net_between_transposes_loses_them
// NCHW-NEXT: %[[A:.*]] = "tf.Conv2D"(%arg0, %arg1) <{data_format = "NCHW"
// NCHW-NEXT: %[[B:.*]] = "tf.Relu"(%[[A]])
// NCHW-NEXT: %[[C:.*]] = "tf.Conv2D"(%[[B]], %arg1) <{data_format = "NCHW"
// NCHW-NEXT: %[[D:.*]] = "tf.AddV2"(%[[B]], %[[C]])
// NCHW-NEXT: return %[[D]]
func.func @a_net_between_transposes_loses_them(%x: !first, %w: tensor<2x2x3x3xf32>) -> !first {
  %p = "tf.Const"() {value = dense<[0, 2, 3, 1]> : !order} : () -> !order
  %q = "tf.Const"() {value = dense<[0, 3, 1, 2]> : !order} : () -> !order
  %0 = "tf.Transpose"(%x, %p) : (!first, !order) -> !last
  %1 = "tf.Conv2D"(%0, %w) {padding = "SAME", strides = [1, 1, 1, 1]} : (!last, tensor<2x2x3x3xf32>) -> !last
  %2 = "tf.Relu"(%1) : (!last) -> !last
  %3 = "tf.Conv2D"(%2, %w) {padding = "SAME", strides = [1, 1, 1, 1]} : (!last, tensor<2x2x3x3xf32>) -> !last
  %4 = "tf.AddV2"(%2, %3) : (!last, !last) -> !last
  %5 = "tf.Transpose"(%4, %q) : (!last, !order) -> !first
  return %5 : !first
}
