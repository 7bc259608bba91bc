// RUN: tflower opt %s --canonicalize | filecheck %s
// RUN: tflower opt %s --canonicalize --canonicalize | filecheck %s

// CHECK-LABEL: func.func @wide_bounds_are_narrowed(
// CHECK-NEXT: %[[B:.*]] = arith.constant dense<[1, 0]> : tensor<2xi32>
// CHECK-NEXT: %[[S:.*]] = arith.constant dense<[2, -1]> : tensor<2xi32>
// CHECK-NEXT: "tfl.slice"(%arg0, %[[B]], %[[S]]) {{.*}} -> tensor<?x4xf32>
func.func @wide_bounds_are_narrowed(%arg0: tensor<4x4xf32>) -> tensor<?x4xf32> {
  %c0 = arith.constant dense<[1, 0]> : tensor<2xi64>
  %c1 = arith.constant dense<[2, -1]> : tensor<2xi64>
  %0 = "tfl.slice"(%arg0, %c0, %c1) : (tensor<4x4xf32>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}

// CHECK-LABEL: func.func @a_bound_that_is_not_constant_keeps_both_wide(
// CHECK-NEXT: %[[S:.*]] = arith.constant dense<2> : tensor<1xi64>
// CHECK-NEXT: "tfl.slice"(%arg0, %arg1, %[[S]])
func.func @a_bound_that_is_not_constant_keeps_both_wide(%arg0: tensor<4xf32>, %arg1: tensor<1xi64>) -> tensor<2xf32> {
  %c0 = arith.constant dense<2> : tensor<1xi64>
  %0 = "tfl.slice"(%arg0, %arg1, %c0) : (tensor<4xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @a_bound_that_does_not_fit_keeps_both_wide(
// CHECK-NEXT: dense<4294967296> : tensor<1xi64>
// CHECK-NEXT: dense<2> : tensor<1xi64>
// CHECK-NEXT: tfl.slice
func.func @a_bound_that_does_not_fit_keeps_both_wide(%arg0: tensor<?xf32>) -> tensor<2xf32> {
  %c0 = arith.constant dense<4294967296> : tensor<1xi64>
  %c1 = arith.constant dense<2> : tensor<1xi64>
  %0 = "tfl.slice"(%arg0, %c0, %c1) : (tensor<?xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @a_wide_bound_joins_a_narrow_one(
// CHECK-NEXT: %[[S:.*]] = arith.constant dense<2> : tensor<1xi32>
// CHECK-NEXT: "tfl.slice"(%arg0, %arg1, %[[S]])
func.func @a_wide_bound_joins_a_narrow_one(%arg0: tensor<4xf32>, %arg1: tensor<1xi32>) -> tensor<2xf32> {
  %c0 = arith.constant dense<2> : tensor<1xi64>
  %0 = "tfl.slice"(%arg0, %arg1, %c0) : (tensor<4xf32>, tensor<1xi32>, tensor<1xi64>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @slice_of_everything(
// CHECK-NEXT: return %arg0
func.func @slice_of_everything(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %c0 = arith.constant dense<0> : tensor<2xi32>
  %c1 = arith.constant dense<[2, -1]> : tensor<2xi32>
  %0 = "tfl.slice"(%arg0, %c0, %c1) : (tensor<2x3xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @slice_of_the_same_dynamic_type(
// CHECK-NEXT: constant
// CHECK-NEXT: constant
// CHECK-NEXT: %[[R:.*]] = "tfl.slice"
// CHECK-NEXT: return %[[R]]
func.func @slice_of_the_same_dynamic_type(%arg0: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant dense<1> : tensor<1xi32>
  %c1 = arith.constant dense<-1> : tensor<1xi32>
  %0 = "tfl.slice"(%arg0, %c0, %c1) : (tensor<?xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func.func @strided_slice_of_everything(
// CHECK-NEXT: return %arg0
func.func @strided_slice_of_everything(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %c0 = arith.constant dense<0> : tensor<1xi32>
  %c1 = arith.constant dense<0> : tensor<1xi32>
  %c2 = arith.constant dense<1> : tensor<1xi32>
  %0 = "tfl.strided_slice"(%arg0, %c0, %c1, %c2) {begin_mask = 0 : i32, ellipsis_mask = 0 : i32, end_mask = 1 : i32, new_axis_mask = 0 : i32, offset = false, shrink_axis_mask = 0 : i32} : (tensor<4xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @strided_slice_backwards(
// CHECK-NEXT: constant
// CHECK-NEXT: constant
// CHECK-NEXT: constant
// CHECK-NEXT: %[[R:.*]] = "tfl.strided_slice"
// CHECK-NEXT: return %[[R]]
func.func @strided_slice_backwards(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %c0 = arith.constant dense<3> : tensor<1xi32>
  %c1 = arith.constant dense<0> : tensor<1xi32>
  %c2 = arith.constant dense<-1> : tensor<1xi32>
  %0 = "tfl.strided_slice"(%arg0, %c0, %c1, %c2) {begin_mask = 0 : i32, ellipsis_mask = 0 : i32, end_mask = 1 : i32, new_axis_mask = 0 : i32, offset = false, shrink_axis_mask = 0 : i32} : (tensor<4xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @strided_slice_with_an_offset(
// CHECK-NEXT: %[[C:.*]] = arith.constant dense<[2, 3]> : tensor<2xi32>
// CHECK-NEXT: return %[[C]]
func.func @strided_slice_with_an_offset() -> tensor<2xi32> {
  %c0 = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %c1 = arith.constant dense<1> : tensor<1xi32>
  %c2 = arith.constant dense<2> : tensor<1xi32>
  %c3 = arith.constant dense<1> : tensor<1xi32>
  %0 = "tfl.strided_slice"(%c0, %c1, %c2, %c3) {offset = true} : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: func.func @update_of_everything(
// CHECK-NEXT: return %arg0
func.func @update_of_everything(%arg0: tensor<2xf32>, %arg1: tensor<1xi32>) -> tensor<2xf32> {
  %c0 = arith.constant dense<0.0> : tensor<2xf32>
  %0 = "tfl.dynamic_update_slice"(%c0, %arg0, %arg1) : (tensor<2xf32>, tensor<2xf32>, tensor<1xi32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @update_of_a_part(
// CHECK-NEXT: constant
// CHECK-NEXT: %[[R:.*]] = "tfl.dynamic_update_slice"
// CHECK-NEXT: return %[[R]]
func.func @update_of_a_part(%arg0: tensor<1xf32>, %arg1: tensor<1xi32>) -> tensor<2xf32> {
  %c0 = arith.constant dense<0.0> : tensor<2xf32>
  %0 = "tfl.dynamic_update_slice"(%c0, %arg0, %arg1) : (tensor<2xf32>, tensor<1xf32>, tensor<1xi32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @update_from_an_input_to_an_output(
// CHECK-NEXT: constant
// CHECK-NEXT: %[[R:.*]] = "tfl.dynamic_update_slice"
// CHECK-NEXT: return %[[R]]
func.func @update_from_an_input_to_an_output(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) -> tensor<2xf32> {
  %c0 = arith.constant dense<0> : tensor<1xi32>
  %0 = "tfl.dynamic_update_slice"(%arg0, %arg1, %c0) : (tensor<2xf32>, tensor<2xf32>, tensor<1xi32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
