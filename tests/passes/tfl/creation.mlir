// RUN: tflower opt %s --canonicalize | filecheck %s
// RUN: tflower opt %s --canonicalize --canonicalize | filecheck %s

// CHECK-LABEL: func.func @range_of_integers(
// CHECK-NEXT: %[[C:.*]] = arith.constant dense<[7, 4, 1]> : tensor<3xi32>
// CHECK-NEXT: return %[[C]]
func.func @range_of_integers() -> tensor<3xi32> {
  %c0 = arith.constant dense<7> : tensor<i32>
  %c1 = arith.constant dense<0> : tensor<i32>
  %c2 = arith.constant dense<-3> : tensor<i32>
  %0 = "tfl.range"(%c0, %c1, %c2) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3xi32>
  return %0 : tensor<3xi32>
}

// CHECK-LABEL: func.func @range_is_static_whatever_its_type(
// CHECK-NEXT: %[[C:.*]] = "tfl.pseudo_const"() <{value = dense<[0, 2]> : tensor<2xi64>}> : () -> tensor<?xi64>
// CHECK-NEXT: return %[[C]]
func.func @range_is_static_whatever_its_type() -> tensor<?xi64> {
  %c0 = arith.constant dense<0> : tensor<i64>
  %c1 = arith.constant dense<4> : tensor<i64>
  %c2 = arith.constant dense<2> : tensor<i64>
  %0 = "tfl.range"(%c0, %c1, %c2) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
  return %0 : tensor<?xi64>
}

// In f32, 2^24 + 1 is 2^24 again; start + 2 * delta would be 2^24 + 2.
// CHECK-LABEL: func.func @range_adds_its_step_repeatedly(
// CHECK-NEXT: %[[C:.*]] = arith.constant dense<{{1.6777216.*|0x4B800000}}> : tensor<4xf32>
// CHECK-NEXT: return %[[C]]
func.func @range_adds_its_step_repeatedly() -> tensor<4xf32> {
  %c0 = arith.constant dense<16777216.0> : tensor<f32>
  %c1 = arith.constant dense<16777220.0> : tensor<f32>
  %c2 = arith.constant dense<1.0> : tensor<f32>
  %0 = "tfl.range"(%c0, %c1, %c2) : (tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @range_of_no_elements(
// CHECK-NEXT: arith.constant dense<> : tensor<0xi32>
// CHECK-NEXT: return
func.func @range_of_no_elements() -> tensor<0xi32> {
  %c0 = arith.constant dense<2> : tensor<i32>
  %c1 = arith.constant dense<2> : tensor<i32>
  %c2 = arith.constant dense<1> : tensor<i32>
  %0 = "tfl.range"(%c0, %c1, %c2) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<0xi32>
  return %0 : tensor<0xi32>
}

// CHECK-LABEL: func.func @range_with_a_step_of_zero(
// CHECK-NEXT: constant
// CHECK-NEXT: constant
// CHECK-NEXT: constant
// CHECK-NEXT: %[[R:.*]] = "tfl.range"
// CHECK-NEXT: return %[[R]]
func.func @range_with_a_step_of_zero() -> tensor<?xi32> {
  %c0 = arith.constant dense<0> : tensor<i32>
  %c1 = arith.constant dense<4> : tensor<i32>
  %c2 = arith.constant dense<0> : tensor<i32>
  %0 = "tfl.range"(%c0, %c1, %c2) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: func.func @range_that_points_away(
// CHECK-NEXT: constant
// CHECK-NEXT: constant
// CHECK-NEXT: constant
// CHECK-NEXT: %[[R:.*]] = "tfl.range"
// CHECK-NEXT: return %[[R]]
func.func @range_that_points_away() -> tensor<0xi32> {
  %c0 = arith.constant dense<0> : tensor<i32>
  %c1 = arith.constant dense<4> : tensor<i32>
  %c2 = arith.constant dense<-1> : tensor<i32>
  %0 = "tfl.range"(%c0, %c1, %c2) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<0xi32>
  return %0 : tensor<0xi32>
}

// CHECK-LABEL: func.func @range_of_booleans(
// CHECK-NEXT: constant
// CHECK-NEXT: constant
// CHECK-NEXT: constant
// CHECK-NEXT: %[[R:.*]] = "tfl.range"
// CHECK-NEXT: return %[[R]]
func.func @range_of_booleans() -> tensor<?xi1> {
  %c0 = arith.constant dense<false> : tensor<i1>
  %c1 = arith.constant dense<true> : tensor<i1>
  %c2 = arith.constant dense<true> : tensor<i1>
  %0 = "tfl.range"(%c0, %c1, %c2) : (tensor<i1>, tensor<i1>, tensor<i1>) -> tensor<?xi1>
  return %0 : tensor<?xi1>
}

// CHECK-LABEL: func.func @range_to_infinity(
// CHECK-NEXT: constant
// CHECK-NEXT: constant
// CHECK-NEXT: constant
// CHECK-NEXT: %[[R:.*]] = "tfl.range"
// CHECK-NEXT: return %[[R]]
func.func @range_to_infinity() -> tensor<?xf32> {
  %c0 = arith.constant dense<0.0> : tensor<f32>
  %c1 = arith.constant dense<0x7F800000> : tensor<f32>
  %c2 = arith.constant dense<1.0> : tensor<f32>
  %0 = "tfl.range"(%c0, %c1, %c2) : (tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func.func @range_from_nan(
// CHECK-NEXT: constant
// CHECK-NEXT: constant
// CHECK-NEXT: constant
// CHECK-NEXT: %[[R:.*]] = "tfl.range"
// CHECK-NEXT: return %[[R]]
func.func @range_from_nan() -> tensor<?xf32> {
  %c0 = arith.constant dense<0x7FC00000> : tensor<f32>
  %c1 = arith.constant dense<1.0> : tensor<f32>
  %c2 = arith.constant dense<1.0> : tensor<f32>
  %0 = "tfl.range"(%c0, %c1, %c2) : (tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func.func @constant_becomes_plain(
// CHECK-NEXT: %[[C:.*]] = arith.constant dense<[1, 2]> : tensor<2xi32>
// CHECK-NEXT: return %[[C]]
func.func @constant_becomes_plain() -> tensor<2xi32> {
  %0 = "tfl.pseudo_const"() {value = dense<[1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: func.func @constant_keeps_a_looser_type(
// CHECK-NEXT: %[[C:.*]] = "tfl.pseudo_const"() <{value = dense<[1, 2]> : tensor<2xi32>}> : () -> tensor<*xi32>
// CHECK-NEXT: return %[[C]]
func.func @constant_keeps_a_looser_type() -> tensor<*xi32> {
  %0 = "tfl.pseudo_const"() {value = dense<[1, 2]> : tensor<2xi32>} : () -> tensor<*xi32>
  return %0 : tensor<*xi32>
}

// CHECK-LABEL: func.func @constant_of_opaque_bytes_stays(
// CHECK-NEXT: %[[R:.*]] = "tfl.pseudo_const"
// CHECK-NEXT: return %[[R]]
func.func @constant_of_opaque_bytes_stays() -> tensor<2xi8> {
  %0 = "tfl.pseudo_const"() {value = #tfl<const_bytes : "0x0102">} : () -> tensor<2xi8>
  return %0 : tensor<2xi8>
}
