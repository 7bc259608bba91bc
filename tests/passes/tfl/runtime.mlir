// RUN: tflower opt %s --tfl-fit-runtime --tfl-runtime-verify | filecheck %s

// CHECK-LABEL: @axes_merge(
// CHECK: %[[X:.*]] = "tfl.reshape"(%arg0, {{.*}} -> tensor<64x3x!quant
// CHECK: %[[Y:.*]] = "tfl.reshape"(%arg1, {{.*}} -> tensor<1x3x!quant
// CHECK: %[[P:.*]] = tfl.mul(%[[X]], %[[Y]])
// CHECK: %[[R:.*]] = "tfl.reshape"(%[[P]], {{.*}} -> tensor<2x2x2x2x2x2x3x!quant
// CHECK-NEXT: return %[[R]]
func.func @axes_merge(%a: tensor<2x2x2x2x2x2x3x!quant.uniform<i8:f32, 0.5>>, %b: tensor<3x!quant.uniform<i8:f32, 0.5>>) -> tensor<2x2x2x2x2x2x3x!quant.uniform<i8:f32, 0.5>> {
  %0 = "tfl.mul"(%a, %b) {fused_activation_function = "NONE"} : (tensor<2x2x2x2x2x2x3x!quant.uniform<i8:f32, 0.5>>, tensor<3x!quant.uniform<i8:f32, 0.5>>) -> tensor<2x2x2x2x2x2x3x!quant.uniform<i8:f32, 0.5>>
  return %0 : tensor<2x2x2x2x2x2x3x!quant.uniform<i8:f32, 0.5>>
}

// CHECK-LABEL: @a_kernel_that_never_broadcasts(
// CHECK: %[[Y:.*]] = "tfl.broadcast_to"(%arg1, {{.*}} -> tensor<2x3x!quant.uniform<i16
// CHECK-NEXT: tfl.mul(%arg0, %[[Y]]) {{.*}} -> tensor<2x3x!quant.uniform<i8
func.func @a_kernel_that_never_broadcasts(%a: tensor<2x3x!quant.uniform<i16:f32, 0.25>>, %b: tensor<3x!quant.uniform<i16:f32, 0.25>>) -> tensor<2x3x!quant.uniform<i8:f32, 0.5>> {
  %0 = "tfl.mul"(%a, %b) {fused_activation_function = "NONE"} : (tensor<2x3x!quant.uniform<i16:f32, 0.25>>, tensor<3x!quant.uniform<i16:f32, 0.25>>) -> tensor<2x3x!quant.uniform<i8:f32, 0.5>>
  return %0 : tensor<2x3x!quant.uniform<i8:f32, 0.5>>
}

// CHECK-LABEL: @dynamic_axes_that_alternate(
// CHECK: %[[SHAPE:.*]] = "tfl.broadcast_args"
// CHECK-NEXT: %[[X:.*]] = "tfl.broadcast_to"(%arg0, %[[SHAPE]])
// CHECK-NEXT: %[[Y:.*]] = "tfl.broadcast_to"(%arg1, %[[SHAPE]])
// CHECK-NEXT: tfl.add %[[X]], %[[Y]]
func.func @dynamic_axes_that_alternate(%a: tensor<?x1x2x1x2x1x2xf32>, %b: tensor<2x1x2x1x2x1xf32>) -> tensor<?x2x2x2x2x2x2xf32> {
  %0 = "tfl.add"(%a, %b) {fused_activation_function = "NONE"} : (tensor<?x1x2x1x2x1x2xf32>, tensor<2x1x2x1x2x1xf32>) -> tensor<?x2x2x2x2x2x2xf32>
  return %0 : tensor<?x2x2x2x2x2x2xf32>
}

// CHECK-LABEL: @what_runs_stays(
// CHECK-NEXT: tfl.less(%arg0, %arg1)
func.func @what_runs_stays(%a: tensor<2x2x2x2x2xf32>, %b: tensor<2xf32>) -> tensor<2x2x2x2x2xi1> {
  %0 = "tfl.less"(%a, %b) : (tensor<2x2x2x2x2xf32>, tensor<2xf32>) -> tensor<2x2x2x2x2xi1>
  return %0 : tensor<2x2x2x2x2xi1>
}

// CHECK-LABEL: @nothing_is_folded(
// CHECK: %[[R:.*]] = tfl.add
// CHECK-NEXT: return %[[R]]
func.func @nothing_is_folded() -> tensor<2xf32> {
  %a = arith.constant dense<1.0> : tensor<2xf32>
  %b = arith.constant dense<2.0> : tensor<2xf32>
  %0 = "tfl.add"(%a, %b) {fused_activation_function = "NONE"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @a_lone_zero_is_spread(
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant dense<0.000000e+00> : tensor<2x1xf32>
// CHECK-NEXT: tfl.mul(%[[ZERO]], %arg0)
func.func @a_lone_zero_is_spread(%b: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %a = arith.constant dense<0.0> : tensor<f32>
  %0 = "tfl.mul"(%a, %b) {fused_activation_function = "NONE"} : (tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @a_convolution_gets_a_bias(
// CHECK-NEXT: %[[BIAS:.*]] = arith.constant dense<0> : tensor<5xi32>
// CHECK-NEXT: "tfl.conv_2d"(%arg0, %arg1, %[[BIAS]])
func.func @a_convolution_gets_a_bias(%a: tensor<1x4x4x3x!quant.uniform<i8:f32, 0.5>>, %b: tensor<5x1x1x3x!quant.uniform<i8:f32, 0.5>>) -> tensor<1x2x2x5x!quant.uniform<i8:f32, 0.5>> {
  %c = "tfl.no_value"() {value} : () -> none
  %0 = "tfl.conv_2d"(%a, %b, %c) {fused_activation_function = "NONE", padding = "SAME", stride_h = 2 : i32, stride_w = 2 : i32} : (tensor<1x4x4x3x!quant.uniform<i8:f32, 0.5>>, tensor<5x1x1x3x!quant.uniform<i8:f32, 0.5>>, none) -> tensor<1x2x2x5x!quant.uniform<i8:f32, 0.5>>
  return %0 : tensor<1x2x2x5x!quant.uniform<i8:f32, 0.5>>
}
