// RUN: tflower opt %s --tfl-prepare-tf | filecheck %s

!image = tensor<2x3x2x3xf32>
!half = tensor<2x3x2x3xf16>
!v = tensor<3xf32>
!s = tensor<f32>
!any = tensor<*xf32>

// CHECK-LABEL: @batch_norm_at_inference
// CHECK-NEXT: %[[EPSILON:.*]] = "tf.Const"() <{value = dense<9.0{{.*}}> : tensor<f32>}>
// CHECK-NEXT: %[[SUM:.*]] = "tf.Add"(%arg4, %[[EPSILON]])
// CHECK-NEXT: %[[ROOT:.*]] = "tf.Rsqrt"(%[[SUM]])
// CHECK-NEXT: %[[M:.*]] = "tf.Mul"(%arg1, %[[ROOT]])
// CHECK-NEXT: %[[SCALED:.*]] = "tf.Mul"(%arg0, %[[M]]) {_mark, device = "d"}
// CHECK-NEXT: %[[MEAN:.*]] = "tf.Mul"(%arg3, %[[M]])
// CHECK-NEXT: %[[SHIFT:.*]] = "tf.Sub"(%arg2, %[[MEAN]])
// CHECK-NEXT: %[[Y:.*]] = "tf.Add"(%[[SCALED]], %[[SHIFT]])
// CHECK-NEXT: return %[[Y]]
func.func @batch_norm_at_inference(%x: !image, %scale: !v, %offset: !v, %mean: !v, %variance: !v) -> !image {
  %0:5 = "tf.FusedBatchNorm"(%x, %scale, %offset, %mean, %variance) {epsilon = 9.0 : f32, is_training = false, device = "d", _mark} : (!image, !v, !v, !v, !v) -> (!image, !v, !v, !v, !v)
  return %0#0 : !image
}

// CHECK-LABEL: @batch_norm_in_training_or_with_used_statistics
// CHECK-NEXT: "tf.FusedBatchNorm"(
// CHECK-NEXT: "tf.FusedBatchNormV3"(
// CHECK-NEXT: "tf.FusedBatchNormV3"(
func.func @batch_norm_in_training_or_with_used_statistics(%x: !image, %v: !v) -> (!image, !v, !any) {
  %0:5 = "tf.FusedBatchNorm"(%x, %v, %v, %v, %v) {is_training = true} : (!image, !v, !v, !v, !v) -> (!image, !v, !v, !v, !v)
  %1:6 = "tf.FusedBatchNormV3"(%0#0, %v, %v, %v, %v) {is_training = false} : (!image, !v, !v, !v, !v) -> (!image, !v, !v, !any, !any, !any)
  %2:6 = "tf.FusedBatchNormV3"(%1#0, %v, %v, %v, %v) {is_training = false} : (!image, !v, !v, !v, !v) -> (!image, !v, !v, !any, !any, !any)
  return %2#0, %1#1, %2#5 : !image, !v, !any
}

// CHECK-LABEL: @batch_norm_with_channels_first
// CHECK: %[[M:.*]] = "tf.Reshape"({{.*}} -> tensor<3x1x1xf32>
// CHECK-NEXT: %[[SCALED:.*]] = "tf.Mul"(%arg0, %[[M]])
// CHECK: %[[SHIFT:.*]] = "tf.Reshape"({{.*}} -> tensor<3x1x1xf32>
// CHECK-NEXT: "tf.Add"(%[[SCALED]], %[[SHIFT]])
func.func @batch_norm_with_channels_first(%x: !image, %a: !v, %b: !v) -> !image {
  %0:6 = "tf.FusedBatchNormV3"(%x, %a, %b, %a, %b) {data_format = "NCHW", epsilon = 9.0 : f32, is_training = false} : (!image, !v, !v, !v, !v) -> (!image, !v, !v, !v, !v, !any)
  return %0#0 : !image
}

// CHECK-LABEL: @batch_norm_in_half_precision
// CHECK: %[[WIDE:.*]] = "tf.Cast"(%arg0) {{.*}} -> tensor<2x3x2x3xf32>
// CHECK: "tf.Mul"(%[[WIDE]],
// CHECK: %[[Y:.*]] = "tf.Add"({{.*}} -> tensor<2x3x2x3xf32>
// CHECK-NEXT: "tf.Cast"(%[[Y]]) {{.*}} -> tensor<2x3x2x3xf16>
func.func @batch_norm_in_half_precision(%x: !half, %a: !v, %b: !v) -> !half {
  %0:5 = "tf.FusedBatchNormV2"(%x, %a, %b, %a, %b) {epsilon = 9.0 : f32, is_training = false} : (!half, !v, !v, !v, !v) -> (!half, !v, !v, !v, !v)
  return %0#0 : !half
}

!m = tensor<3x3xf32>
!column = tensor<3x1xf32>

// CHECK-LABEL: @product_without_flags
// CHECK-NEXT: %[[PERM:.*]] = "tf.Const"() <{value = dense<[1, 0]> : tensor<2xi32>}>
// CHECK-NEXT: %[[B:.*]] = "tf.Transpose"(%arg1, %[[PERM]])
// CHECK-NEXT: "tf.MatMul"(%arg0, %[[B]]) <{transpose_a = false, transpose_b = true}>
func.func @product_without_flags(%a: !m, %b: !column) -> !column {
  %0 = "tf.MatMul"(%a, %b) : (!m, !column) -> !column
  return %0 : !column
}

// CHECK-LABEL: @products_with_flags
// CHECK: %[[A:.*]] = "tf.Transpose"(%arg0,
// CHECK-NEXT: "tf.MatMul"(%[[A]], %arg1) <{transpose_a = false, transpose_b = true}>
// CHECK-DAG: %[[A:.*]] = "tf.Transpose"(%arg0,
// CHECK-DAG: %[[B:.*]] = "tf.Transpose"(%arg1,
// CHECK: "tf.MatMul"(%[[A]], %[[B]]) <{transpose_a = false, transpose_b = true}>
// CHECK-NEXT: "tf.MatMul"(%arg0, %arg1) <{transpose_a = false, transpose_b = true}>
func.func @products_with_flags(%a: !m, %b: !m) -> (!m, !m, !m) {
  %0 = "tf.MatMul"(%a, %b) {transpose_a = true, transpose_b = true} : (!m, !m) -> !m
  %1 = "tf.MatMul"(%a, %b) {transpose_a = true} : (!m, !m) -> !m
  %2 = "tf.MatMul"(%a, %b) {transpose_b = true} : (!m, !m) -> !m
  return %0, %1, %2 : !m, !m, !m
}

// CHECK-LABEL: @product_with_an_unranked_operand
// CHECK-DAG: %[[RANK:.*]] = "tf.Rank"(%arg1)
// CHECK-DAG: %[[ZERO:.*]] = "tf.Const"() <{value = dense<0> : tensor<i32>}>
// CHECK-DAG: %[[BACK:.*]] = "tf.Const"() <{value = dense<-1> : tensor<i32>}>
// CHECK: %[[RANGE:.*]] = "tf.Range"(%[[RANK]], %[[ZERO]], %[[BACK]])
// CHECK-NEXT: %[[ONE:.*]] = "tf.Const"() <{value = dense<1> : tensor<i32>}>
// CHECK-NEXT: %[[PERM:.*]] = "tf.Sub"(%[[RANGE]], %[[ONE]])
// CHECK-NEXT: %[[B:.*]] = "tf.Transpose"(%arg1, %[[PERM]])
// CHECK-NEXT: "tf.MatMul"(%arg0, %[[B]])
func.func @product_with_an_unranked_operand(%a: tensor<3x2xf32>, %b: !any) -> !any {
  %0 = "tf.MatMul"(%a, %b) : (tensor<3x2xf32>, !any) -> !any
  return %0 : !any
}

// CHECK-LABEL: @identities_between_different_types
// CHECK-SAME: outputs = "first,second"
// CHECK-NEXT: return %arg0, %arg1
func.func @identities_between_different_types(%a: !any, %b: !v) -> (!v, !any) attributes {tf.entry_function = {inputs = "a,b", outputs = "first,second"}} {
  %0 = "tf.Identity"(%a) : (!any) -> !v
  %1 = "tf.Identity"(%b) : (!v) -> !any
  return %0, %1 : !v, !any
}

// CHECK-LABEL: @identity_that_reads_a_reference
// CHECK-NEXT: "tf.Identity"
func.func @identity_that_reads_a_reference(%a: tensor<3x!tf_type.f32ref>) -> !v {
  %0 = "tf.Identity"(%a) : (tensor<3x!tf_type.f32ref>) -> !v
  return %0 : !v
}

!wide = tensor<2x3xf32>
!tall = tensor<3x2xf32>
!pair = tensor<2xi32>

// CHECK-LABEL: @a_weight_is_transposed_and_still_quantized
// CHECK: %[[W:.*]] = "tf.Const"() <{value = dense<{{.*}}> : tensor<3x2xf32>}>
// CHECK-NEXT: %[[Q:.*]] = "tf.FakeQuantWithMinMaxVars"(%[[W]], {{.*}} <{narrow_range = true, num_bits = 3 : i64}> {{.*}} -> tensor<3x2xf32>
// CHECK-NEXT: return %[[Q]]
func.func @a_weight_is_transposed_and_still_quantized() -> !tall {
  %low = "tf.Const"() {value = dense<-1.0> : !s} : () -> !s
  %high = "tf.Const"() {value = dense<5.0> : !s} : () -> !s
  %w = "tf.Const"() {value = dense<[[0.3, 1.0, 2.2], [3.0, 4.6, 7.0]]> : !wide} : () -> !wide
  %perm = "tf.Const"() {value = dense<[1, 0]> : !pair} : () -> !pair
  %0 = "tf.FakeQuantWithMinMaxVars"(%w, %low, %high) {num_bits = 3, narrow_range = true} : (!wide, !s, !s) -> !wide
  %1 = "tf.Transpose"(%0, %perm) : (!wide, !pair) -> !tall
  return %1 : !tall
}

// CHECK-LABEL: @other_users_keep_the_old_fake_quant
// CHECK: %[[OLD:.*]] = "tf.FakeQuantWithMinMaxVars"(%arg0, %arg1, %arg2) {{.*}} -> tensor<2x3xf32>
// CHECK-NEXT: %[[MOVED:.*]] = "tf.Reshape"(%arg0, {{.*}} -> tensor<3x2xf32>
// CHECK-NEXT: %[[NEW:.*]] = "tf.FakeQuantWithMinMaxVars"(%[[MOVED]], %arg1, %arg2) {{.*}}num_bits = 5{{.*}} -> tensor<3x2xf32>
// CHECK-NEXT: return %[[OLD]], %[[NEW]]
func.func @other_users_keep_the_old_fake_quant(%x: !wide, %low: !s, %high: !s) -> (!wide, !tall) {
  %shape = "tf.Const"() {value = dense<[3, 2]> : !pair} : () -> !pair
  %0 = "tf.FakeQuantWithMinMaxVars"(%x, %low, %high) {num_bits = 5} : (!wide, !s, !s) -> !wide
  %1 = "tf.Reshape"(%0, %shape) : (!wide, !pair) -> !tall
  return %0, %1 : !wide, !tall
}

// CHECK-LABEL: @ranges_per_channel_stay_on_their_axis
// CHECK: %[[Q:.*]] = "tf.FakeQuantWithMinMaxVarsPerChannel"(%arg0,
// CHECK-NEXT: "tf.Transpose"(%[[Q]],
func.func @ranges_per_channel_stay_on_their_axis(%x: !m, %low: !v, %high: !v) -> !m {
  %perm = "tf.Const"() {value = dense<[1, 0]> : !pair} : () -> !pair
  %0 = "tf.FakeQuantWithMinMaxVarsPerChannel"(%x, %low, %high) : (!m, !v, !v) -> !m
  %1 = "tf.Transpose"(%0, %perm) : (!m, !pair) -> !m
  return %1 : !m
}
