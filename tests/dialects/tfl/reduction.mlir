// RUN: tflower opt %s --verify-diagnostics

func.func @mean_without_keep_dims(%arg0: tensor<2x3xf32>) {
  %c0 = arith.constant dense<1> : tensor<i32>
  // expected-error@+1 {{lacks the attribute keep_dims}}
  %0 = "tfl.mean"(%arg0, %c0) : (tensor<2x3xf32>, tensor<i32>) -> tensor<2xf32>
  return
}

func.func @any_without_keep_dims(%arg0: tensor<2x3xi1>) {
  %c0 = arith.constant dense<1> : tensor<i32>
  %0 = "tfl.reduce_any"(%arg0, %c0) : (tensor<2x3xi1>, tensor<i32>) -> tensor<2xi1>
  return
}

func.func @mean_with_another_result(%arg0: tensor<2x3xf32>) {
  %c0 = arith.constant dense<1> : tensor<i32>
  // expected-error@+1 {{gives f32 [2, 1], not tensor<2xf32>}}
  %0 = "tfl.mean"(%arg0, %c0) {keep_dims = true} : (tensor<2x3xf32>, tensor<i32>) -> tensor<2xf32>
  return
}

func.func @sum_of_a_scalar_takes_any_axis(%arg0: tensor<f32>) {
  %c0 = arith.constant dense<0> : tensor<1xi32>
  %0 = "tfl.sum"(%arg0, %c0) {keep_dims = false} : (tensor<f32>, tensor<1xi32>) -> tensor<f32>
  return
}

func.func @sum_of_strings(%arg0: tensor<2x!tf_type.string>) {
  %c0 = arith.constant dense<0> : tensor<i32>
  // expected-error@+1 {{takes numbers, not tensor<2x!tf_type.string>}}
  %0 = "tfl.sum"(%arg0, %c0) {keep_dims = false} : (tensor<2x!tf_type.string>, tensor<i32>) -> tensor<!tf_type.string>
  return
}

func.func @sum_axis_outside_the_rank(%arg0: tensor<2xf32>) {
  %c0 = arith.constant dense<1> : tensor<1xi32>
  // expected-error@+1 {{axis 1 is outside [-1, 1)}}
  %0 = "tfl.sum"(%arg0, %c0) {keep_dims = false} : (tensor<2xf32>, tensor<1xi32>) -> tensor<f32>
  return
}
