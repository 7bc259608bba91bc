// RUN: tflower opt %s --verify-diagnostics

func.func @top_of_a_constant_count(%arg0: tensor<2x5xf32>) {
  %c0 = arith.constant dense<3> : tensor<i32>
  // expected-error@+1 {{gives f32 [2, 3], not tensor<2x4xf32>}}
  %0:2 = "tfl.topk_v2"(%arg0, %c0) : (tensor<2x5xf32>, tensor<i32>) -> (tensor<2x4xf32>, tensor<2x3xi32>)
  return
}

func.func @top_of_an_unknown_count(%arg0: tensor<2x5xf32>, %arg1: tensor<i32>) {
  %0:2 = "tfl.topk_v2"(%arg0, %arg1) : (tensor<2x5xf32>, tensor<i32>) -> (tensor<2x4xf32>, tensor<2x?xi32>)
  return
}

func.func @top_indices_of_another_shape(%arg0: tensor<2x5xf32>, %arg1: tensor<i32>) {
  // expected-error@+1 {{gives i32 [2, ?], not tensor<?xi32>}}
  %0:2 = "tfl.topk_v2"(%arg0, %arg1) : (tensor<2x5xf32>, tensor<i32>) -> (tensor<2x?xf32>, tensor<?xi32>)
  return
}

func.func @top_of_unranked(%arg0: tensor<*xf32>) {
  %c0 = arith.constant dense<3> : tensor<i32>
  %0:2 = "tfl.topk_v2"(%arg0, %c0) : (tensor<*xf32>, tensor<i32>) -> (tensor<*xf32>, tensor<*xi32>)
  return
}

func.func @top_of_a_scalar(%arg0: tensor<f32>) {
  %c0 = arith.constant dense<1> : tensor<i32>
  // expected-error@+1 {{its input must have rank 1 or more}}
  %0:2 = "tfl.topk_v2"(%arg0, %c0) : (tensor<f32>, tensor<i32>) -> (tensor<*xf32>, tensor<*xi32>)
  return
}

func.func @top_of_more_than_there_are(%arg0: tensor<2xf32>) {
  %c0 = arith.constant dense<3> : tensor<i32>
  // expected-error@+1 {{its k is 3, but the last size of its input is 2}}
  %0:2 = "tfl.topk_v2"(%arg0, %c0) : (tensor<2xf32>, tensor<i32>) -> (tensor<*xf32>, tensor<*xi32>)
  return
}

func.func @top_without_indices(%arg0: tensor<2xf32>) {
  %c0 = arith.constant dense<1> : tensor<i32>
  // expected-error@+1 {{has 1 results, but should have 2}}
  %0 = "tfl.topk_v2"(%arg0, %c0) : (tensor<2xf32>, tensor<i32>) -> tensor<1xf32>
  return
}

func.func @unique_of_a_matrix(%arg0: tensor<2x2xf32>) {
  // expected-error@+1 {{its input must have rank 1}}
  %0:2 = "tfl.unique"(%arg0) : (tensor<2x2xf32>) -> (tensor<?xf32>, tensor<?xi32>)
  return
}

func.func @buckets_of_words(%arg0: tensor<2xf32>) {
  // expected-error@+1 {{its boundaries must be numbers}}
  %0 = "tfl.bucketize"(%arg0) {boundaries = ["low"]} : (tensor<2xf32>) -> tensor<2xi32>
  return
}

func.func @boxes_of_three_coordinates(%arg0: tensor<5x3xf32>, %arg1: tensor<5xf32>, %arg2: tensor<i32>, %arg3: tensor<f32>, %arg4: tensor<f32>) {
  // expected-error@+1 {{needs 4 coordinates, not 3}}
  %0:2 = "tfl.non_max_suppression_v4"(%arg0, %arg1, %arg2, %arg3, %arg4) : (tensor<5x3xf32>, tensor<5xf32>, tensor<i32>, tensor<f32>, tensor<f32>) -> (tensor<?xi32>, tensor<i32>)
  return
}
