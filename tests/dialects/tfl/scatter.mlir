// RUN: tflower opt %s --verify-diagnostics

func.func @scatter_of_rows(%arg0: tensor<4x1xi32>, %arg1: tensor<4x3xf32>) {
  %c0 = arith.constant dense<[5, 3]> : tensor<2xi32>
  %0 = "tfl.scatter_nd"(%arg0, %arg1, %c0) : (tensor<4x1xi32>, tensor<4x3xf32>, tensor<2xi32>) -> tensor<5x3xf32>
  return
}

func.func @scatter_by_dynamic_indices_is_not_checked(%arg0: tensor<?x1xi32>, %arg1: tensor<4x3xf32>, %arg2: tensor<5xi32>) {
  %0 = "tfl.scatter_nd"(%arg0, %arg1, %arg2) : (tensor<?x1xi32>, tensor<4x3xf32>, tensor<5xi32>) -> tensor<*xf32>
  return
}

func.func @scatter_with_other_leading_sizes(%arg0: tensor<4x1xi32>, %arg1: tensor<2x3xf32>, %arg2: tensor<2xi32>) {
  // expected-error@+1 {{its updates of [2, 3] must begin with the sizes [4]}}
  %0 = "tfl.scatter_nd"(%arg0, %arg1, %arg2) : (tensor<4x1xi32>, tensor<2x3xf32>, tensor<2xi32>) -> tensor<*xf32>
  return
}

func.func @scatter_by_a_scalar(%arg0: tensor<i32>, %arg1: tensor<2xf32>, %arg2: tensor<1xi32>) {
  // expected-error@+1 {{its indices must have rank 1 or more}}
  %0 = "tfl.scatter_nd"(%arg0, %arg1, %arg2) : (tensor<i32>, tensor<2xf32>, tensor<1xi32>) -> tensor<*xf32>
  return
}

func.func @scatter_of_updates_of_too_low_a_rank(%arg0: tensor<4x2x1xi32>, %arg1: tensor<4xf32>, %arg2: tensor<1xi32>) {
  // expected-error@+1 {{its updates of [4] must begin with the sizes [4, 2]}}
  %0 = "tfl.scatter_nd"(%arg0, %arg1, %arg2) : (tensor<4x2x1xi32>, tensor<4xf32>, tensor<1xi32>) -> tensor<*xf32>
  return
}

func.func @scatter_with_a_shape_of_another_length(%arg0: tensor<4x1xi32>, %arg1: tensor<4x3xf32>, %arg2: tensor<3xi32>) {
  // expected-error@+1 {{its shape has 3 entries, but its indices and updates give rank 2}}
  %0 = "tfl.scatter_nd"(%arg0, %arg1, %arg2) : (tensor<4x1xi32>, tensor<4x3xf32>, tensor<3xi32>) -> tensor<*xf32>
  return
}

func.func @scatter_with_a_result_of_another_rank(%arg0: tensor<4x1xi32>, %arg1: tensor<4x3xf32>, %arg2: tensor<2xi32>) {
  // expected-error@+1 {{gives f32 [?, ?], not tensor<?xf32>}}
  %0 = "tfl.scatter_nd"(%arg0, %arg1, %arg2) : (tensor<4x1xi32>, tensor<4x3xf32>, tensor<2xi32>) -> tensor<?xf32>
  return
}

func.func @scatter_into_no_rows(%arg0: tensor<4x1xi32>, %arg1: tensor<4x3xf32>) {
  %c0 = arith.constant dense<[0, 3]> : tensor<2xi32>
  // expected-error@+1 {{its shape [0, 3] must have positive sizes}}
  %0 = "tfl.scatter_nd"(%arg0, %arg1, %c0) : (tensor<4x1xi32>, tensor<4x3xf32>, tensor<2xi32>) -> tensor<*xf32>
  return
}

func.func @scatter_into_a_negative_size(%arg0: tensor<4x1xi32>, %arg1: tensor<4x3xf32>) {
  %c0 = arith.constant dense<[-1, 3]> : tensor<2xi32>
  // expected-error@+1 {{with a negative size}}
  %0 = "tfl.scatter_nd"(%arg0, %arg1, %c0) : (tensor<4x1xi32>, tensor<4x3xf32>, tensor<2xi32>) -> tensor<*xf32>
  return
}

func.func @scatter_into_other_rows(%arg0: tensor<4x1xi32>, %arg1: tensor<4x3xf32>) {
  %c0 = arith.constant dense<[5, 2]> : tensor<2xi32>
  // expected-error@+1 {{its shape [5, 2] must end in [3]}}
  %0 = "tfl.scatter_nd"(%arg0, %arg1, %c0) : (tensor<4x1xi32>, tensor<4x3xf32>, tensor<2xi32>) -> tensor<*xf32>
  return
}

func.func @scatter_with_another_result(%arg0: tensor<4x1xi32>, %arg1: tensor<4x3xf32>) {
  %c0 = arith.constant dense<[5, 3]> : tensor<2xi32>
  // expected-error@+1 {{gives f32 [5, 3], not tensor<6x3xf32>}}
  %0 = "tfl.scatter_nd"(%arg0, %arg1, %c0) : (tensor<4x1xi32>, tensor<4x3xf32>, tensor<2xi32>) -> tensor<6x3xf32>
  return
}

func.func @update_that_does_not_fit(%arg0: tensor<2x3xf32>, %arg1: tensor<1x4xf32>, %arg2: tensor<2xi32>) {
  // expected-error@+1 {{its update of [1, 4] does not fit into [2, 3]}}
  %0 = "tfl.dynamic_update_slice"(%arg0, %arg1, %arg2) : (tensor<2x3xf32>, tensor<1x4xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return
}

func.func @diagonal_of_a_vector(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) {
  // expected-error@+1 {{its input must have rank 2 or more}}
  %0 = "tfl.matrix_set_diag"(%arg0, %arg1) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}

func.func @sparse_indices_of_rank_3(%arg0: tensor<1x1x1xi32>, %arg1: tensor<1xi32>, %arg2: tensor<f32>, %arg3: tensor<f32>) {
  // expected-error@+1 {{its indices must have rank 2 or less}}
  %0 = "tfl.sparse_to_dense"(%arg0, %arg1, %arg2, %arg3) : (tensor<1x1x1xi32>, tensor<1xi32>, tensor<f32>, tensor<f32>) -> tensor<*xf32>
  return
}

func.func @segments_for_other_rows(%arg0: tensor<3x2xf32>, %arg1: tensor<4xi32>) {
  // expected-error@+1 {{differ: 3 and 4}}
  %0 = "tfl.segment_sum"(%arg0, %arg1) : (tensor<3x2xf32>, tensor<4xi32>) -> tensor<?x2xf32>
  return
}
