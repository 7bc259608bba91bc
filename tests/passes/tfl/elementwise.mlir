// RUN: tflower opt %s --canonicalize | filecheck %s

// CHECK-LABEL: @zero_term(
// CHECK-NEXT: return %arg0 :
func.func @zero_term(%b: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %a = arith.constant dense<0.0> : tensor<1xf32>
  %0 = "tfl.add"(%a, %b) {fused_activation_function = "NONE"} : (tensor<1xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// CHECK-LABEL: @unit_divisor(
// CHECK-NEXT: return %arg0 :
func.func @unit_divisor(%a: tensor<*xi32>) -> tensor<*xi32> {
  %b = arith.constant dense<1> : tensor<i32>
  %0 = "tfl.div"(%a, %b) {fused_activation_function = "NONE"} : (tensor<*xi32>, tensor<i32>) -> tensor<*xi32>
  return %0 : tensor<*xi32>
}

// CHECK-LABEL: @lowest_floor(
// CHECK-NEXT: return %arg0 :
func.func @lowest_floor(%a: tensor<2xf32>) -> tensor<2xf32> {
  %b = arith.constant dense<0xFF800000> : tensor<f32>
  %0 = "tfl.maximum"(%a, %b) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @lowest_finite_floor_lifts_infinity(
// CHECK: %[[R:.*]] = "tfl.maximum"
// CHECK-NEXT: return %[[R]]
func.func @lowest_finite_floor_lifts_infinity(%a: tensor<2xf32>) -> tensor<2xf32> {
  %b = arith.constant dense<-3.40282347E+38> : tensor<f32>
  %0 = "tfl.maximum"(%a, %b) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @zero_minuend(
// CHECK: %[[R:.*]] = tfl.sub
// CHECK-NEXT: return %[[R]]
func.func @zero_minuend(%b: tensor<2xf32>) -> tensor<2xf32> {
  %a = arith.constant dense<0.0> : tensor<2xf32>
  %0 = "tfl.sub"(%a, %b) {fused_activation_function = "NONE"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @zero_term_that_broadcasts(
// CHECK: %[[R:.*]] = tfl.add
// CHECK-NEXT: return %[[R]]
func.func @zero_term_that_broadcasts(%a: tensor<?xf32>) -> tensor<3xf32> {
  %b = arith.constant dense<0.0> : tensor<3xf32>
  %0 = "tfl.add"(%a, %b) {fused_activation_function = "NONE"} : (tensor<?xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @zero_term_with_an_activation(
// CHECK: %[[R:.*]] = tfl.add
// CHECK-NEXT: return %[[R]]
func.func @zero_term_with_an_activation(%a: tensor<2xf32>) -> tensor<2xf32> {
  %b = arith.constant dense<0.0> : tensor<2xf32>
  %0 = "tfl.add"(%a, %b) {fused_activation_function = "RELU"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @integers_times_zero(
// CHECK-NEXT: %[[R:[a-z0-9_]+]] = {{.*}}dense<0> : tensor<2x3xi32>
// CHECK-NEXT: return %[[R]]
func.func @integers_times_zero(%a: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %b = arith.constant dense<0> : tensor<i32>
  %0 = "tfl.mul"(%a, %b) {fused_activation_function = "NONE"} : (tensor<2x3xi32>, tensor<i32>) -> tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}

// CHECK-LABEL: @floats_times_zero_may_be_nan(
// CHECK: %[[R:.*]] = tfl.mul
// CHECK-NEXT: return %[[R]]
func.func @floats_times_zero_may_be_nan(%a: tensor<2xf32>) -> tensor<2xf32> {
  %b = arith.constant dense<0.0> : tensor<2xf32>
  %0 = "tfl.mul"(%a, %b) {fused_activation_function = "NONE"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @cast_to_the_same_type(
// CHECK-NEXT: return %arg0 :
func.func @cast_to_the_same_type(%a: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "tfl.cast"(%a) : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @constant_condition(
// CHECK-NEXT: return %arg1 :
func.func @constant_condition(%b: tensor<2xf32>, %c: tensor<2xf32>) -> tensor<2xf32> {
  %a = arith.constant dense<false> : tensor<2xi1>
  %0 = "tfl.select"(%a, %b, %c) : (tensor<2xi1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @constant_condition_that_broadcasts(
// CHECK: %[[R:.*]] = "tfl.select_v2"
// CHECK-NEXT: return %[[R]]
func.func @constant_condition_that_broadcasts(%b: tensor<1xf32>, %c: tensor<2xf32>) -> tensor<2xf32> {
  %a = arith.constant dense<true> : tensor<2xi1>
  %0 = "tfl.select_v2"(%a, %b, %c) : (tensor<2xi1>, tensor<1xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @quantized_constants_do_not_fold(
// CHECK: %[[R:.*]] = tfl.add
// CHECK-NEXT: return %[[R]]
func.func @quantized_constants_do_not_fold() -> tensor<2x!quant.uniform<i8:f32, 0.5>> {
  %a = "tfl.pseudo_qconst"() {qtype = tensor<2x!quant.uniform<i8:f32, 0.5>>, value = dense<3> : tensor<2xi8>} : () -> tensor<2x!quant.uniform<i8:f32, 0.5>>
  %b = "tfl.pseudo_qconst"() {qtype = tensor<2x!quant.uniform<i8:f32, 0.5>>, value = dense<0> : tensor<2xi8>} : () -> tensor<2x!quant.uniform<i8:f32, 0.5>>
  %0 = "tfl.add"(%a, %b) {fused_activation_function = "NONE"} : (tensor<2x!quant.uniform<i8:f32, 0.5>>, tensor<2x!quant.uniform<i8:f32, 0.5>>) -> tensor<2x!quant.uniform<i8:f32, 0.5>>
  return %0 : tensor<2x!quant.uniform<i8:f32, 0.5>>
}

// CHECK-LABEL: @a_fold_has_the_broadcast_shape(
// CHECK-NEXT: %[[R:[a-z0-9_]+]] = {{.*}}[11, 21], [12, 22]]> : tensor<2x2xi32>
// CHECK-NEXT: return %[[R]]
func.func @a_fold_has_the_broadcast_shape() -> tensor<?x?xi32> {
  %a = arith.constant dense<[[1], [2]]> : tensor<2x1xi32>
  %b = arith.constant dense<[10, 20]> : tensor<2xi32>
  %0 = "tfl.add"(%a, %b) {fused_activation_function = "NONE"} : (tensor<2x1xi32>, tensor<2xi32>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

// CHECK-LABEL: @a_function_folds_into_a_dynamic_type(
// CHECK-NEXT: %[[R:[a-z0-9_]+]] = {{.*}}dense<[2.000000e+00, 3.000000e+00]> : tensor<2xf32>
// CHECK-NEXT: return %[[R]]
func.func @a_function_folds_into_a_dynamic_type() -> tensor<?xf32> {
  %a = arith.constant dense<[4.0, 9.0]> : tensor<2xf32>
  %0 = "tfl.sqrt"(%a) : (tensor<2xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
