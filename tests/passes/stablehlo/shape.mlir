// RUN: tflower opt %s --canonicalize | filecheck %s

// CHECK-LABEL: @idle_ops
// CHECK-NEXT: return %arg0
func.func @idle_ops(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = stablehlo.reshape %x : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %2 = stablehlo.slice %1 [0:2, 0:3] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %3 = stablehlo.transpose %2, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %4 = stablehlo.convert %3 : tensor<2x3xf32>
  return %4 : tensor<2x3xf32>
}

// CHECK-LABEL: @a_broadcast_that_transposes_is_not_idle
// CHECK-NEXT: broadcast_in_dim
func.func @a_broadcast_that_transposes_is_not_idle(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = stablehlo.broadcast_in_dim %x, dims = [1, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CHECK-LABEL: @chains
// CHECK-NEXT: %[[T:.*]] = "stablehlo.transpose"(%arg0) <{permutation = array<i64: 2, 1, 0>}>
// CHECK-NEXT: %[[R:.*]] = "stablehlo.reshape"(%[[T]]) {{.*}} -> tensor<6x4xf32>
// CHECK-NEXT: "stablehlo.broadcast_in_dim"(%[[R]]) <{broadcast_dimensions = array<i64: 3, 1>}>
// CHECK-NEXT: return
func.func @chains(%x: tensor<2x3x4xf32>) -> tensor<5x4x2x6xf32> {
  %0 = stablehlo.transpose %x, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = stablehlo.transpose %0, dims = [1, 0, 2] : (tensor<3x4x2xf32>) -> tensor<4x3x2xf32>
  %2 = stablehlo.reshape %1 : (tensor<4x3x2xf32>) -> tensor<24xf32>
  %3 = stablehlo.reshape %2 : (tensor<24xf32>) -> tensor<6x4xf32>
  %4 = stablehlo.broadcast_in_dim %3, dims = [2, 0] : (tensor<6x4xf32>) -> tensor<4x2x6xf32>
  %5 = stablehlo.broadcast_in_dim %4, dims = [1, 2, 3] : (tensor<4x2x6xf32>) -> tensor<5x4x2x6xf32>
  return %5 : tensor<5x4x2x6xf32>
}

// CHECK-LABEL: @only_splats_are_broadcast_now
// CHECK-DAG: dense<2.000000e+00> : tensor<3x2xf32>
// CHECK-DAG: "stablehlo.broadcast_in_dim"({{.*}} : (tensor<2xf32>) -> tensor<3x2xf32>
func.func @only_splats_are_broadcast_now() -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %same = stablehlo.constant dense<2.0> : tensor<2xf32>
  %different = stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = stablehlo.broadcast_in_dim %same, dims = [1] : (tensor<2xf32>) -> tensor<3x2xf32>
  %1 = stablehlo.broadcast_in_dim %different, dims = [1] : (tensor<2xf32>) -> tensor<3x2xf32>
  return %0, %1 : tensor<3x2xf32>, tensor<3x2xf32>
}

// CHECK-LABEL: @known_sizes
// CHECK-NOT: dynamic
// CHECK: "stablehlo.reshape"
// CHECK: "stablehlo.broadcast_in_dim"
// CHECK: "stablehlo.iota"
// CHECK: "stablehlo.pad"
// CHECK: "stablehlo.slice"
// CHECK: "stablehlo.gather"
// CHECK-NOT: dynamic
!sizes = tensor<2xi32>
!any = tensor<?x?xf32>
func.func @known_sizes(%x: tensor<6xf32>, %fill: tensor<f32>, %at: !sizes) -> (!any, !any, !any, !any) {
  %sizes = stablehlo.constant dense<[2, 3]> : !sizes
  %ones = stablehlo.constant dense<1> : !sizes
  %0 = stablehlo.dynamic_reshape %x, %sizes : (tensor<6xf32>, !sizes) -> !any
  %1 = stablehlo.dynamic_broadcast_in_dim %fill, %sizes, dims = [] : (tensor<f32>, !sizes) -> !any
  %2 = stablehlo.dynamic_iota %sizes, dim = 1 : (!sizes) -> !any
  %3 = stablehlo.dynamic_pad %0, %fill, %ones, %sizes, %ones : (!any, tensor<f32>, !sizes, !sizes, !sizes) -> !any
  %4 = stablehlo.real_dynamic_slice %3, %ones, %sizes, %ones : (!any, !sizes, !sizes, !sizes) -> !any
  %end = stablehlo.add %at, %sizes : !sizes
  %5 = stablehlo.real_dynamic_slice %3, %at, %end, %ones : (!any, !sizes, !sizes, !sizes) -> !any
  return %1, %2, %4, %5 : !any, !any, !any, !any
}
