// RUN: tflower opt %s --verify-diagnostics

func.func @gather_on_a_negative_axis(%arg0: tensor<2x3x4xf32>, %arg1: tensor<5x6xi32>) {
  %0 = "tfl.gather"(%arg0, %arg1) {axis = -2 : i32} : (tensor<2x3x4xf32>, tensor<5x6xi32>) -> tensor<2x5x6x4xf32>
  return
}

func.func @gather_by_a_scalar_drops_the_axis(%arg0: tensor<2x3xf32>, %arg1: tensor<i32>) {
  // expected-error@+1 {{gives f32 [2], not tensor<2x1xf32>}}
  %0 = "tfl.gather"(%arg0, %arg1) {axis = 1 : i32} : (tensor<2x3xf32>, tensor<i32>) -> tensor<2x1xf32>
  return
}

func.func @gather_by_unranked_indices(%arg0: tensor<2x3xf32>, %arg1: tensor<*xi32>) {
  %0 = "tfl.gather"(%arg0, %arg1) {axis = 1 : i32} : (tensor<2x3xf32>, tensor<*xi32>) -> tensor<7xf32>
  return
}

func.func @gather_axis_above_the_rank(%arg0: tensor<2x3xf32>, %arg1: tensor<*xi32>) {
  // expected-error@+1 {{axis 2 is outside [-2, 2)}}
  %0 = "tfl.gather"(%arg0, %arg1) {axis = 2 : i32} : (tensor<2x3xf32>, tensor<*xi32>) -> tensor<*xf32>
  return
}

func.func @gather_axis_below_the_rank(%arg0: tensor<2x3xf32>, %arg1: tensor<1xi32>) {
  // expected-error@+1 {{axis -3 is outside [-2, 2)}}
  %0 = "tfl.gather"(%arg0, %arg1) {axis = -3 : i32} : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<*xf32>
  return
}

func.func @gather_with_another_element_type(%arg0: tensor<2xf32>, %arg1: tensor<1xi32>) {
  // expected-error@+1 {{gives f32 [1], not tensor<1xi32>}}
  %0 = "tfl.gather"(%arg0, %arg1) {axis = 0 : i32} : (tensor<2xf32>, tensor<1xi32>) -> tensor<1xi32>
  return
}

func.func @gather_from_a_matrix_of_strings(%arg0: tensor<2x3x!tf_type.string>, %arg1: tensor<1xi32>) {
  // expected-error@+1 {{takes strings only as a vector}}
  %0 = "tfl.gather"(%arg0, %arg1) {axis = 0 : i32} : (tensor<2x3x!tf_type.string>, tensor<1xi32>) -> tensor<1x3x!tf_type.string>
  return
}

func.func @slice_from_the_very_end(%arg0: tensor<4xf32>) {
  %c0 = arith.constant dense<4> : tensor<1xi32>
  %c1 = arith.constant dense<-1> : tensor<1xi32>
  %0 = "tfl.slice"(%arg0, %c0, %c1) : (tensor<4xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<0xf32>
  return
}

func.func @slice_with_too_few_starts(%arg0: tensor<4x4xf32>, %arg1: tensor<1xi32>, %arg2: tensor<2xi32>) {
  // expected-error@+1 {{needs 2 sizes or positions in begin, which has 1}}
  %0 = "tfl.slice"(%arg0, %arg1, %arg2) : (tensor<4x4xf32>, tensor<1xi32>, tensor<2xi32>) -> tensor<?x?xf32>
  return
}

func.func @slice_with_too_many_sizes(%arg0: tensor<4x4xf32>, %arg1: tensor<2xi32>, %arg2: tensor<3xi32>) {
  // expected-error@+1 {{needs 2 sizes or positions in size, which has 3}}
  %0 = "tfl.slice"(%arg0, %arg1, %arg2) : (tensor<4x4xf32>, tensor<2xi32>, tensor<3xi32>) -> tensor<?x?xf32>
  return
}

func.func @slice_from_a_negative_start(%arg0: tensor<*xf32>, %arg1: tensor<2xi32>) {
  %c0 = arith.constant dense<[0, -1]> : tensor<2xi32>
  // expected-error@+1 {{its begin[1] is -1, but must be at least 0}}
  %0 = "tfl.slice"(%arg0, %c0, %arg1) : (tensor<*xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xf32>
  return
}

func.func @slice_of_a_size_below_minus_one(%arg0: tensor<*xf32>, %arg1: tensor<2xi32>) {
  %c0 = arith.constant dense<[-2, -1]> : tensor<2xi32>
  // expected-error@+1 {{its size[0] is -2, but must be at least -1}}
  %0 = "tfl.slice"(%arg0, %arg1, %c0) : (tensor<*xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xf32>
  return
}

func.func @slice_from_beyond_the_end(%arg0: tensor<4xf32>) {
  %c0 = arith.constant dense<5> : tensor<1xi32>
  %c1 = arith.constant dense<-1> : tensor<1xi32>
  // expected-error@+1 {{from position 5 of 4}}
  %0 = "tfl.slice"(%arg0, %c0, %c1) : (tensor<4xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  return
}

func.func @slice_to_beyond_the_end(%arg0: tensor<4xf32>) {
  %c0 = arith.constant dense<2> : tensor<1xi32>
  %c1 = arith.constant dense<3> : tensor<1xi32>
  // expected-error@+1 {{cannot take 3 elements from position 2 of 4}}
  %0 = "tfl.slice"(%arg0, %c0, %c1) : (tensor<4xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  return
}

func.func @slice_of_a_dynamic_size_has_any_end(%arg0: tensor<?xf32>) {
  %c0 = arith.constant dense<2> : tensor<1xi32>
  %c1 = arith.constant dense<300> : tensor<1xi32>
  %0 = "tfl.slice"(%arg0, %c0, %c1) : (tensor<?xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  return
}

func.func @slice_bounds_are_not_narrowed(%arg0: tensor<4xf32>) {
  %c0 = arith.constant dense<4294967296> : tensor<1xi64>
  %c1 = arith.constant dense<1> : tensor<1xi64>
  // expected-error@+1 {{from position 4294967296 of 4}}
  %0 = "tfl.slice"(%arg0, %c0, %c1) : (tensor<4xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<1xf32>
  return
}
