// RUN: tflower opt %s --verify-diagnostics

func.func @reshape_with_one_unknown_size(%arg0: tensor<?x6xf32>) {
  %c0 = arith.constant dense<[-1, 2, 3]> : tensor<3xi32>
  %0 = "tfl.reshape"(%arg0, %c0) : (tensor<?x6xf32>, tensor<3xi32>) -> tensor<?x2x3xf32>
  return
}

func.func @reshape_by_an_operand_of_dynamic_length(%arg0: tensor<?x6xf32>, %arg1: tensor<?xi32>) {
  %0 = "tfl.reshape"(%arg0, %arg1) : (tensor<?x6xf32>, tensor<?xi32>) -> tensor<?x?xf32>
  return
}

func.func @reshape_with_two_unknown_sizes(%arg0: tensor<?x6xf32>) {
  %c0 = arith.constant dense<[-1, -1]> : tensor<2xi32>
  // expected-error@+1 {{only one size may be -1; fix the batch or input size}}
  %0 = "tfl.reshape"(%arg0, %c0) : (tensor<?x6xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return
}

func.func @reshape_to_another_count(%arg0: tensor<2x3xf32>, %arg1: tensor<2xi32>) {
  // expected-error@+1 {{cannot reshape [2, 3] to [7, 1]}}
  %0 = "tfl.reshape"(%arg0, %arg1) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<7x1xf32>
  return
}

func.func @reshape_by_a_matrix(%arg0: tensor<2x3xf32>) {
  %c0 = arith.constant dense<6> : tensor<1x1xi32>
  // expected-error@+1 {{its shape must have rank 1}}
  %0 = "tfl.reshape"(%arg0, %c0) : (tensor<2x3xf32>, tensor<1x1xi32>) -> tensor<6xf32>
  return
}

func.func @reshape_to_its_storage_type(%arg0: tensor<2x3x!quant.uniform<i8:f32, 0.5>>) {
  %c0 = arith.constant dense<6> : tensor<1xi32>
  %0 = "tfl.reshape"(%arg0, %c0) : (tensor<2x3x!quant.uniform<i8:f32, 0.5>>, tensor<1xi32>) -> tensor<6xi8>
  return
}

func.func @reshape_to_floats(%arg0: tensor<2x3x!quant.uniform<i8:f32, 0.5>>) {
  %c0 = arith.constant dense<6> : tensor<1xi32>
  // expected-error@+1 {{but its result of f32}}
  %0 = "tfl.reshape"(%arg0, %c0) : (tensor<2x3x!quant.uniform<i8:f32, 0.5>>, tensor<1xi32>) -> tensor<6xf32>
  return
}

func.func @reshape_that_moves_the_quantized_axis(%arg0: tensor<3x4x2x!quant.uniform<i8:f32:2, {0.5, 0.25}>>) {
  %c0 = arith.constant dense<[12, 2]> : tensor<2xi32>
  %0 = "tfl.reshape"(%arg0, %c0) : (tensor<3x4x2x!quant.uniform<i8:f32:2, {0.5, 0.25}>>, tensor<2xi32>) -> tensor<12x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>
  return
}

func.func @reshape_that_mixes_channels(%arg0: tensor<2x3x!quant.uniform<i8:f32:0, {0.5, 0.25}>>) {
  %c0 = arith.constant dense<[3, 2]> : tensor<2xi32>
  // expected-error@+1 {{quantized axis 0 does not become axis 1}}
  %0 = "tfl.reshape"(%arg0, %c0) : (tensor<2x3x!quant.uniform<i8:f32:0, {0.5, 0.25}>>, tensor<2xi32>) -> tensor<3x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>
  return
}

func.func @transpose_by_negative_axes(%arg0: tensor<2x3xf32>) {
  %c0 = arith.constant dense<[-1, -2]> : tensor<2xi32>
  %0 = "tfl.transpose"(%arg0, %c0) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  return
}

func.func @transpose_by_too_many_axes(%arg0: tensor<2x3xf32>, %arg1: tensor<3xi32>) {
  // expected-error@+1 {{needs 2 sizes or positions in perm, which has 3}}
  %0 = "tfl.transpose"(%arg0, %arg1) : (tensor<2x3xf32>, tensor<3xi32>) -> tensor<3x2xf32>
  return
}

func.func @transpose_by_a_repeated_axis(%arg0: tensor<2x2xf32>) {
  %c0 = arith.constant dense<[1, -1]> : tensor<2xi32>
  // expected-error@+1 {{its permutation [1, -1] repeats an axis}}
  %0 = "tfl.transpose"(%arg0, %c0) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return
}

func.func @transpose_of_unranked_by_a_repeated_axis(%arg0: tensor<*xf32>) {
  %c0 = arith.constant dense<0> : tensor<2xi32>
  // expected-error@+1 {{its permutation [0, 0] repeats an axis}}
  %0 = "tfl.transpose"(%arg0, %c0) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
  return
}

func.func @transpose_by_an_axis_outside_the_rank(%arg0: tensor<2x2xf32>) {
  %c0 = arith.constant dense<[0, 2]> : tensor<2xi32>
  // expected-error@+1 {{axis 2 is outside [-2, 2)}}
  %0 = "tfl.transpose"(%arg0, %c0) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return
}

func.func @transpose_with_another_result(%arg0: tensor<2x3x4xf32>) {
  %c0 = arith.constant dense<[2, 0, 1]> : tensor<3xi32>
  // expected-error@+1 {{gives f32 [4, 2, 3], not tensor<3x4x2xf32>}}
  %0 = "tfl.transpose"(%arg0, %c0) : (tensor<2x3x4xf32>, tensor<3xi32>) -> tensor<3x4x2xf32>
  return
}

func.func @transpose_that_moves_the_quantized_axis(%arg0: tensor<2x3x4x!quant.uniform<i8:f32:0, {0.5, 0.25}>>) {
  %c0 = arith.constant dense<[2, 0, 1]> : tensor<3xi32>
  %0 = "tfl.transpose"(%arg0, %c0) : (tensor<2x3x4x!quant.uniform<i8:f32:0, {0.5, 0.25}>>, tensor<3xi32>) -> tensor<4x2x3x!quant.uniform<i8:f32:1, {0.5, 0.25}>>
  return
}

func.func @transpose_that_leaves_the_quantized_axis(%arg0: tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>) {
  %c0 = arith.constant dense<[1, 0]> : tensor<2xi32>
  // expected-error@+1 {{does not take the quantized axes [0] to [0]}}
  %0 = "tfl.transpose"(%arg0, %c0) : (tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>, tensor<2xi32>) -> tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
  return
}

func.func @broadcast_args_of_two_types(%arg0: tensor<2xi32>, %arg1: tensor<2xi64>) {
  // expected-error@+1 {{its second is of i64, but its result of i32}}
  %0 = "tfl.broadcast_args"(%arg0, %arg1) : (tensor<2xi32>, tensor<2xi64>) -> tensor<2xi32>
  return
}

func.func @reverse_on_more_axes_than_there_are(%arg0: tensor<2xf32>, %arg1: tensor<2xi32>) {
  // expected-error@+1 {{has 2 axes to reverse, but an input of rank 1}}
  %0 = "tfl.reverse_v2"(%arg0, %arg1) : (tensor<2xf32>, tensor<2xi32>) -> tensor<2xf32>
  return
}

func.func @reverse_sequence_on_an_axis_outside_the_rank(%arg0: tensor<2x3xf32>, %arg1: tensor<2xi32>) {
  // expected-error@+1 {{must be below 2}}
  %0 = "tfl.reverse_sequence"(%arg0, %arg1) {batch_dim = 0 : i32, seq_dim = 2 : i32} : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return
}

func.func @reverse_sequence_with_too_few_lengths(%arg0: tensor<2x3xf32>, %arg1: tensor<1xi32>) {
  // expected-error@+1 {{differ: 2 and 1}}
  %0 = "tfl.reverse_sequence"(%arg0, %arg1) {batch_dim = 0 : i32, seq_dim = 1 : i32} : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x3xf32>
  return
}
