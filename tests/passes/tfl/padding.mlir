// RUN: tflower opt %s --canonicalize | filecheck %s

// CHECK-LABEL: @no_border(
// CHECK-NEXT: return %arg0 :
func.func @no_border(%a: tensor<?x!quant.uniform<i8:f32, 0.5>>, %c: tensor<!quant.uniform<i8:f32, 0.5>>) -> tensor<?x!quant.uniform<i8:f32, 0.5>> {
  %b = arith.constant dense<0> : tensor<1x2xi32>
  %0 = "tfl.padv2"(%a, %b, %c) : (tensor<?x!quant.uniform<i8:f32, 0.5>>, tensor<1x2xi32>, tensor<!quant.uniform<i8:f32, 0.5>>) -> tensor<?x!quant.uniform<i8:f32, 0.5>>
  return %0 : tensor<?x!quant.uniform<i8:f32, 0.5>>
}

// CHECK-LABEL: @wide_paddings(
// CHECK-NEXT: %[[P:.*]] = arith.constant dense<1> : tensor<1x2xi32>
// CHECK-NEXT: "tfl.pad"(%arg0, %[[P]])
func.func @wide_paddings(%a: tensor<2x!quant.uniform<i8:f32, 0.5>>) -> tensor<4x!quant.uniform<i8:f32, 0.5>> {
  %b = arith.constant dense<1> : tensor<1x2xi64>
  %0 = "tfl.pad"(%a, %b) : (tensor<2x!quant.uniform<i8:f32, 0.5>>, tensor<1x2xi64>) -> tensor<4x!quant.uniform<i8:f32, 0.5>>
  return %0 : tensor<4x!quant.uniform<i8:f32, 0.5>>
}

// CHECK-LABEL: @paddings_too_wide_to_narrow(
// CHECK-NEXT: %[[P:.*]] = arith.constant dense<4294967297>
// CHECK-NEXT: "tfl.pad"(%arg0, %[[P]])
func.func @paddings_too_wide_to_narrow(%a: tensor<?x!quant.uniform<i8:f32, 0.5>>) -> tensor<?x!quant.uniform<i8:f32, 0.5>> {
  %b = arith.constant dense<4294967297> : tensor<1x2xi64>
  %0 = "tfl.pad"(%a, %b) : (tensor<?x!quant.uniform<i8:f32, 0.5>>, tensor<1x2xi64>) -> tensor<?x!quant.uniform<i8:f32, 0.5>>
  return %0 : tensor<?x!quant.uniform<i8:f32, 0.5>>
}
