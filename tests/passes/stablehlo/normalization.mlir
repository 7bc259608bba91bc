// RUN: tflower opt %s --split-input-file --verify-diagnostics --stablehlo-unfuse-batch-norm | filecheck %s
// RUN: tflower opt %s --split-input-file --verify-diagnostics --mhlo-test-unfuse-batch-norm | filecheck %s

// CHECK-LABEL: @inference
// CHECK-DAG: %[[E:.*]] = "stablehlo.constant"() <{value = dense<1.000000e-03> : tensor<f32>}>
// CHECK-DAG: %[[EPSILON:.*]] = "stablehlo.broadcast_in_dim"(%[[E]]) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<3xf32>
// CHECK-DAG: %[[SUM:.*]] = "stablehlo.add"(%arg4, %[[EPSILON]])
// CHECK-DAG: %[[ROOT:.*]] = "stablehlo.sqrt"(%[[SUM]])
// CHECK-DAG: %[[SCALE:.*]] = "stablehlo.broadcast_in_dim"(%arg1) <{broadcast_dimensions = array<i64: 1>}> : (tensor<3xf32>) -> tensor<2x3x4xf32>
// CHECK-DAG: %[[OFFSET:.*]] = "stablehlo.broadcast_in_dim"(%arg2) <{broadcast_dimensions = array<i64: 1>}>
// CHECK-DAG: %[[MEAN:.*]] = "stablehlo.broadcast_in_dim"(%arg3) <{broadcast_dimensions = array<i64: 1>}>
// CHECK-DAG: %[[DEVIATION:.*]] = "stablehlo.broadcast_in_dim"(%[[ROOT]]) <{broadcast_dimensions = array<i64: 1>}>
// CHECK-DAG: %[[CENTRED:.*]] = "stablehlo.subtract"(%arg0, %[[MEAN]])
// CHECK-DAG: %[[SCALED:.*]] = "stablehlo.multiply"(%[[CENTRED]], %[[SCALE]])
// CHECK-DAG: %[[NORMAL:.*]] = "stablehlo.divide"(%[[SCALED]], %[[DEVIATION]])
// CHECK-DAG: %[[Y:.*]] = "stablehlo.add"(%[[NORMAL]], %[[OFFSET]])
// CHECK: return %[[Y]]
!x = tensor<2x3x4xf32>
!v = tensor<3xf32>
func.func @inference(%x: !x, %scale: !v, %offset: !v, %mean: !v, %variance: !v) -> !x {
  %0 = "mhlo.batch_norm_inference"(%x, %scale, %offset, %mean, %variance) {epsilon = 0.001 : f32, feature_index = 1 : i64} : (!x, !v, !v, !v, !v) -> !x
  return %0 : !x
}

// -----

// CHECK-LABEL: @dynamic_inference
// CHECK: "stablehlo.get_dimension_size"(%arg0) <{dimension = 0 : i64}>
// CHECK: "stablehlo.get_dimension_size"(%arg0) <{dimension = 1 : i64}>
// CHECK: %[[SHAPE:.*]] = "stablehlo.concatenate"
// CHECK-NOT: "stablehlo.get_dimension_size"(%arg0)
// CHECK: "stablehlo.dynamic_broadcast_in_dim"(%arg3, %[[SHAPE]]) <{broadcast_dimensions = array<i64: 1>}>
// CHECK: "stablehlo.dynamic_broadcast_in_dim"(%arg1, %[[SHAPE]])
// CHECK: %[[E:.*]] = "stablehlo.constant"() <{value = dense<5.000000e-01> : tensor<f32>}>
// CHECK: "stablehlo.get_dimension_size"(%arg4)
// CHECK: "stablehlo.dynamic_broadcast_in_dim"(%[[E]], {{.*}}array<i64>}> : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
// CHECK: %[[ROOT:.*]] = "stablehlo.sqrt"
// CHECK: "stablehlo.dynamic_broadcast_in_dim"(%[[ROOT]], %[[SHAPE]])
// CHECK: "stablehlo.dynamic_broadcast_in_dim"(%arg2, %[[SHAPE]])
!x = tensor<?x?xf32>
!v = tensor<?xf32>
func.func @dynamic_inference(%x: !x, %scale: !v, %offset: !v, %mean: !v, %variance: !v) -> !x {
  %0 = "stablehlo.batch_norm_inference"(%x, %scale, %offset, %mean, %variance) {epsilon = 0.5 : f32, feature_index = 1 : i64} : (!x, !v, !v, !v, !v) -> !x
  return %0 : !x
}

// -----

// CHECK-LABEL: @unranked_or_integer_ops_stay
// CHECK-NEXT: batch_norm_inference
// CHECK-NEXT: batch_norm_inference
// CHECK-NEXT: batch_norm_inference
// CHECK-NEXT: batch_norm_training
// CHECK-NEXT: batch_norm_training
// CHECK-NEXT: batch_norm_training
!x = tensor<2x3xf32>
!v = tensor<3xf32>
!u = tensor<*xf32>
!i = tensor<3xi32>
func.func @unranked_or_integer_ops_stay(%x: !x, %v: !v, %u: !u, %i: !i) -> (!u, !x, !i, !u, !x, !i) {
  %0 = "mhlo.batch_norm_inference"(%u, %v, %v, %v, %v) {epsilon = 0.5 : f32, feature_index = 1 : i64} : (!u, !v, !v, !v, !v) -> !u
  %1 = "mhlo.batch_norm_inference"(%x, %v, %v, %v, %u) {epsilon = 0.5 : f32, feature_index = 1 : i64} : (!x, !v, !v, !v, !u) -> !x
  %2 = "mhlo.batch_norm_inference"(%i, %i, %i, %i, %i) {epsilon = 0.5 : f32, feature_index = 0 : i64} : (!i, !i, !i, !i, !i) -> !i
  %3:3 = "mhlo.batch_norm_training"(%u, %v, %v) {epsilon = 0.5 : f32, feature_index = 1 : i64} : (!u, !v, !v) -> (!u, !v, !v)
  %4:3 = "mhlo.batch_norm_training"(%x, %u, %v) {epsilon = 0.5 : f32, feature_index = 1 : i64} : (!x, !u, !v) -> (!x, !v, !v)
  %5:3 = "mhlo.batch_norm_training"(%i, %i, %i) {epsilon = 0.5 : f32, feature_index = 0 : i64} : (!i, !i, !i) -> (!i, !i, !i)
  return %0, %1, %2, %3#0, %4#0, %5#0 : !u, !x, !i, !u, !x, !i
}

// -----

// 1 + 2^-11 lies halfway between 1 and the next f16, and 1 + 3 * 2^-8 between two bf16.
// CHECK-LABEL: @epsilon_rounds_to_even
// CHECK: dense<1.000000e+00> : tensor<f16>
// CHECK: dense<1.015625e+00> : tensor<bf16>
// CHECK: dense<1.0000000149011612e-01> : tensor<f64>
// CHECK: dense<5.000000e-01> : tensor<f16>
// CHECK-NOT: batch_norm
!h = tensor<3xf16>
!b = tensor<3xbf16>
!d = tensor<3xf64>
func.func @epsilon_rounds_to_even(%h: !h, %b: !b, %d: !d) -> (!h, !b, !d, !h) {
  %habs = "stablehlo.abs"(%h) : (!h) -> !h
  %babs = "stablehlo.abs"(%b) : (!b) -> !b
  // expected-warning @below {{loses precision in f16}}
  %0 = "mhlo.batch_norm_inference"(%h, %h, %h, %h, %habs) {epsilon = 1.00048828125 : f32, feature_index = 0 : i64} : (!h, !h, !h, !h, !h) -> !h
  // expected-warning @below {{loses precision in bf16}}
  %1 = "mhlo.batch_norm_inference"(%b, %b, %b, %b, %babs) {epsilon = 1.01171875 : f32, feature_index = 0 : i64} : (!b, !b, !b, !b, !b) -> !b
  %2 = "mhlo.batch_norm_inference"(%d, %d, %d, %d, %d) {epsilon = 0.1 : f32, feature_index = 0 : i64} : (!d, !d, !d, !d, !d) -> !d
  %3 = "mhlo.batch_norm_inference"(%h, %h, %h, %h, %habs) {epsilon = 0.5 : f32, feature_index = 0 : i64} : (!h, !h, !h, !h, !h) -> !h
  return %0, %1, %2, %3 : !h, !b, !d, !h
}

// -----

// CHECK-LABEL: @an_epsilon_out_of_range_keeps_the_op
// CHECK-NEXT: batch_norm_inference
// CHECK-NEXT: batch_norm_training
!h = tensor<3xf16>
func.func @an_epsilon_out_of_range_keeps_the_op(%h: !h) -> (!h, !h) {
  // expected-warning @below {{its epsilon 100000 overflows in f16}}
  %0 = "mhlo.batch_norm_inference"(%h, %h, %h, %h, %h) {epsilon = 1.0e5 : f32, feature_index = 0 : i64} : (!h, !h, !h, !h, !h) -> !h
  // expected-warning @below {{its epsilon 1e-08 underflows in f16}}
  %1:3 = "mhlo.batch_norm_training"(%h, %h, %h) {epsilon = 1.0e-8 : f32, feature_index = 0 : i64} : (!h, !h, !h) -> (!h, !h, !h)
  return %0, %1#0 : !h, !h
}

// -----

// CHECK-LABEL: @training
// CHECK: %[[ZERO:.*]] = "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<f32>}>
// CHECK-NEXT: %[[SUM:.*]] = "stablehlo.reduce"(%arg0, %[[ZERO]]) <{dimensions = array<i64: 0, 2>}> ({
// CHECK-NEXT: ^bb0(%[[A:.*]]: tensor<f32>, %[[B:.*]]: tensor<f32>):
// CHECK-NEXT: %[[C:.*]] = "stablehlo.add"(%[[A]], %[[B]])
// CHECK-NEXT: "stablehlo.return"(%[[C]])
// CHECK-NEXT: -> tensor<3xf32>
// CHECK-NEXT: %[[N:.*]] = "stablehlo.constant"() <{value = dense<8.000000e+00> : tensor<3xf32>}>
// CHECK-NEXT: %[[MEAN:.*]] = "stablehlo.divide"(%[[SUM]], %[[N]])
// CHECK-NEXT: %[[MEANS:.*]] = "stablehlo.broadcast_in_dim"(%[[MEAN]])
// CHECK-NEXT: %[[CENTRED:.*]] = "stablehlo.subtract"(%arg0, %[[MEANS]])
// CHECK-NEXT: %[[SQUARES:.*]] = "stablehlo.multiply"(%[[CENTRED]], %[[CENTRED]])
// CHECK: %[[SPREAD:.*]] = "stablehlo.reduce"(%[[SQUARES]],
// CHECK: %[[VARIANCE:.*]] = "stablehlo.divide"(%[[SPREAD]], %[[N]])
// CHECK: %[[EPSILON:.*]] = "stablehlo.broadcast_in_dim"({{.*}}) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<3xf32>
// CHECK-NEXT: "stablehlo.add"(%[[VARIANCE]], %[[EPSILON]])
// CHECK: %[[NORMAL:.*]] = "stablehlo.divide"(%[[CENTRED]],
// CHECK: %[[SCALED:.*]] = "stablehlo.multiply"(%[[NORMAL]],
// CHECK: %[[Y:.*]] = "stablehlo.add"(%[[SCALED]],
// CHECK-NEXT: return %[[Y]], %[[MEAN]], %[[VARIANCE]]
!x = tensor<2x3x4xf32>
!v = tensor<3xf32>
func.func @training(%x: !x, %scale: !v, %offset: !v) -> (!x, !v, !v) {
  %0:3 = "mhlo.batch_norm_training"(%x, %scale, %offset) {epsilon = 0.001 : f32, feature_index = 1 : i64} : (!x, !v, !v) -> (!x, !v, !v)
  return %0#0, %0#1, %0#2 : !x, !v, !v
}

// -----

// CHECK-LABEL: @a_count_in_half_precision
// CHECK: dense<4.000000e+00> : tensor<2xf16>
// CHECK-LABEL: @a_count_that_is_not_exact
// CHECK: dense<2.049000e+03> : tensor<2xf32>
// CHECK-LABEL: @a_count_that_would_overflow
// CHECK: dense<7.000000e+04> : tensor<2xf32>
!v = tensor<2xf16>
func.func @a_count_in_half_precision(%x: tensor<4x2xf16>, %v: !v) -> !v {
  %0:3 = "mhlo.batch_norm_training"(%x, %v, %v) {epsilon = 0.5 : f32, feature_index = 1 : i64} : (tensor<4x2xf16>, !v, !v) -> (tensor<4x2xf16>, !v, !v)
  return %0#2 : !v
}
func.func @a_count_that_is_not_exact(%x: tensor<2049x2xf16>, %v: !v) -> !v {
  // expected-warning @below {{its count of 2049 values for each feature is not exact in f16}}
  %0:3 = "mhlo.batch_norm_training"(%x, %v, %v) {epsilon = 0.5 : f32, feature_index = 1 : i64} : (tensor<2049x2xf16>, !v, !v) -> (tensor<2049x2xf16>, !v, !v)
  return %0#2 : !v
}
func.func @a_count_that_would_overflow(%x: tensor<70000x2xf16>, %v: !v) -> !v {
  // expected-warning @below {{its count of 70000 values}}
  %0:3 = "mhlo.batch_norm_training"(%x, %v, %v) {epsilon = 0.5 : f32, feature_index = 1 : i64} : (tensor<70000x2xf16>, !v, !v) -> (tensor<70000x2xf16>, !v, !v)
  return %0#2 : !v
}

// -----

// CHECK-LABEL: @a_dynamic_count
// CHECK: %[[N:.*]] = "stablehlo.multiply"({{.*}}) : (tensor<i64>, tensor<i64>)
// CHECK-NEXT: %[[REAL:.*]] = "stablehlo.convert"(%[[N]]) : (tensor<i64>) -> tensor<f32>
// CHECK: "stablehlo.dynamic_broadcast_in_dim"(%[[REAL]], {{.*}} -> tensor<?xf32>
// CHECK-LABEL: @at_rank_one_the_count_is_one
// CHECK: "stablehlo.reduce"(%arg0, {{.*}}) <{dimensions = array<i64>}>
// CHECK: %[[ONE:.*]] = "stablehlo.constant"() <{value = dense<1.000000e+00> : tensor<f32>}>
// CHECK: "stablehlo.dynamic_broadcast_in_dim"(%[[ONE]],
!v = tensor<?xf32>
func.func @a_dynamic_count(%x: tensor<?x?x?xf32>, %v: !v) -> !v {
  %0:3 = "mhlo.batch_norm_training"(%x, %v, %v) {epsilon = 0.5 : f32, feature_index = 1 : i64} : (tensor<?x?x?xf32>, !v, !v) -> (tensor<?x?x?xf32>, !v, !v)
  return %0#1 : !v
}
func.func @at_rank_one_the_count_is_one(%x: !v, %v: !v) -> !v {
  %0:3 = "mhlo.batch_norm_training"(%x, %v, %v) {epsilon = 0.5 : f32, feature_index = 0 : i64} : (!v, !v, !v) -> (!v, !v, !v)
  return %0#1 : !v
}
