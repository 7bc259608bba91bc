// RUN: tflower opt %s --tfl-optimize | filecheck %s

// CHECK-LABEL: @a_scalar_floor(
// CHECK: %[[R:.*]] = "tfl.relu"(%arg0)
// CHECK-NEXT: return %[[R]]
func.func @a_scalar_floor(%a: tensor<*xf32>) -> tensor<*xf32> {
  %b = arith.constant dense<0.0> : tensor<f32>
  %0 = "tfl.maximum"(%a, %b) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK-LABEL: @a_floor_that_may_add_axes(
// CHECK: %[[R:.*]] = "tfl.maximum"
// CHECK-NEXT: return %[[R]]
func.func @a_floor_that_may_add_axes(%a: tensor<*xf32>) -> tensor<*xf32> {
  %b = arith.constant dense<0.0> : tensor<1x1xf32>
  %0 = "tfl.maximum"(%a, %b) : (tensor<*xf32>, tensor<1x1xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
