// RUN: tflower opt %s --verify-diagnostics

func.func @concatenation_on_a_negative_axis(%arg0: tensor<2x3xf32>, %arg1: tensor<2x4xf32>) {
  %0 = "tfl.concatenation"(%arg0, %arg1) {axis = -1 : i32, fused_activation_function = "NONE"} : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<2x7xf32>
  return
}

func.func @concatenation_axis_above_the_rank(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3xf32>) {
  // expected-error@+1 {{axis 2 is outside [-2, 2)}}
  %0 = "tfl.concatenation"(%arg0, %arg1) {axis = 2 : i32, fused_activation_function = "NONE"} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<4x3xf32>
  return
}

func.func @concatenation_axis_below_the_rank_of_the_result(%arg0: tensor<*xf32>, %arg1: tensor<*xf32>) {
  // expected-error@+1 {{axis -3 is outside [-2, 2)}}
  %0 = "tfl.concatenation"(%arg0, %arg1) {axis = -3 : i32, fused_activation_function = "NONE"} : (tensor<*xf32>, tensor<*xf32>) -> tensor<4x3xf32>
  return
}

func.func @concatenation_with_an_unranked_result_is_not_checked(%arg0: tensor<2x3xf32>, %arg1: tensor<5xf32>) {
  %0 = "tfl.concatenation"(%arg0, %arg1) {axis = 7 : i32, fused_activation_function = "NONE"} : (tensor<2x3xf32>, tensor<5xf32>) -> tensor<*xf32>
  return
}

func.func @concatenation_of_another_rank(%arg0: tensor<2x3xf32>, %arg1: tensor<3xf32>) {
  // expected-error@+1 {{operand 1 has rank 1, but the result has rank 2}}
  %0 = "tfl.concatenation"(%arg0, %arg1) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<3x3xf32>
  return
}

func.func @concatenation_differs_from_its_result(%arg0: tensor<2x3xf32>, %arg1: tensor<2x4xf32>) {
  // expected-error@+1 {{operand 1 has size 4 on axis 1, but the result has size 3}}
  %0 = "tfl.concatenation"(%arg0, %arg1) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

func.func @concatenation_differs_from_an_earlier_operand(%arg0: tensor<2x?xf32>, %arg1: tensor<2x3xf32>, %arg2: tensor<2x4xf32>) {
  // expected-error@+1 {{operand 2 has size 4 on axis 1, but operand 1 has size 3}}
  %0 = "tfl.concatenation"(%arg0, %arg1, %arg2) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<2x?xf32>, tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<6x?xf32>
  return
}

func.func @concatenation_that_is_not_the_sum(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3xf32>) {
  // expected-error@+1 {{gives f32 [4, 3], not tensor<5x3xf32>}}
  %0 = "tfl.concatenation"(%arg0, %arg1) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<5x3xf32>
  return
}

func.func @concatenation_of_a_dynamic_size_has_any_sum(%arg0: tensor<2x3xf32>, %arg1: tensor<?x3xf32>) {
  %0 = "tfl.concatenation"(%arg0, %arg1) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<2x3xf32>, tensor<?x3xf32>) -> tensor<9x3xf32>
  return
}

func.func @concatenation_of_an_unranked_operand_has_any_sum(%arg0: tensor<2x3xf32>, %arg1: tensor<*xf32>) {
  %0 = "tfl.concatenation"(%arg0, %arg1) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<2x3xf32>, tensor<*xf32>) -> tensor<9x3xf32>
  return
}

func.func @concatenation_of_another_storage_type(%arg0: tensor<2x!quant.uniform<i8:f32, 0.5>>, %arg1: tensor<2x!quant.uniform<i16:f32, 0.5>>) {
  // expected-error@+1 {{its values is of !quant.uniform<i16}}
  %0 = "tfl.concatenation"(%arg0, %arg1) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<2x!quant.uniform<i8:f32, 0.5>>, tensor<2x!quant.uniform<i16:f32, 0.5>>) -> tensor<4x!quant.uniform<i8:f32, 0.5>>
  return
}

func.func @pack_on_the_last_axis(%arg0: tensor<2x3xf32>, %arg1: tensor<2x?xf32>) {
  %0 = "tfl.pack"(%arg0, %arg1) {axis = 2 : i32, values_count = 2 : i32} : (tensor<2x3xf32>, tensor<2x?xf32>) -> tensor<2x3x2xf32>
  return
}

func.func @pack_of_another_count(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) {
  // expected-error@+1 {{has 2 inputs, but its values_count is 3}}
  %0 = "tfl.pack"(%arg0, %arg1) {axis = 0 : i32, values_count = 3 : i32} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return
}

func.func @pack_of_nothing() {
  // expected-error@+1 {{needs at least one input}}
  %0 = "tfl.pack"() {axis = 0 : i32, values_count = 0 : i32} : () -> tensor<0xf32>
  return
}

func.func @pack_axis_above_the_rank(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) {
  // expected-error@+1 {{axis 2 is outside [-2, 2)}}
  %0 = "tfl.pack"(%arg0, %arg1) {axis = 2 : i32, values_count = 2 : i32} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return
}

func.func @pack_axis_below_the_rank(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) {
  // expected-error@+1 {{axis -3 is outside [-2, 2)}}
  %0 = "tfl.pack"(%arg0, %arg1) {axis = -3 : i32, values_count = 2 : i32} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return
}

func.func @pack_compares_all_shapes(%arg0: tensor<?x2xf32>, %arg1: tensor<3x?xf32>, %arg2: tensor<4x2xf32>) {
  // expected-error@+1 {{shapes [3, 2] and [4, 2] must be equal}}
  %0 = "tfl.pack"(%arg0, %arg1, %arg2) {axis = 0 : i32, values_count = 3 : i32} : (tensor<?x2xf32>, tensor<3x?xf32>, tensor<4x2xf32>) -> tensor<*xf32>
  return
}

func.func @pack_of_different_types(%arg0: tensor<2xf32>, %arg1: tensor<2xi32>) {
  // expected-error@+1 {{different types, f32 and i32}}
  %0 = "tfl.pack"(%arg0, %arg1) {axis = 0 : i32, values_count = 2 : i32} : (tensor<2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return
}

func.func @pack_of_different_scales(%arg0: tensor<2x!quant.uniform<i8:f32, 0.5>>, %arg1: tensor<2x!quant.uniform<i8:f32, 0.25>>) {
  // expected-error@+1 {{its inputs have different types}}
  %0 = "tfl.pack"(%arg0, %arg1) {axis = 0 : i32, values_count = 2 : i32} : (tensor<2x!quant.uniform<i8:f32, 0.5>>, tensor<2x!quant.uniform<i8:f32, 0.25>>) -> tensor<2x2x!quant.uniform<i8:f32, 0.5>>
  return
}

func.func @pack_with_another_result(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) {
  // expected-error@+1 {{gives f32 [2, 2], not tensor<4xf32>}}
  %0 = "tfl.pack"(%arg0, %arg1) {axis = 0 : i32, values_count = 2 : i32} : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  return
}

func.func @unpack_on_a_negative_axis(%arg0: tensor<3x2xf32>) {
  %0:2 = "tfl.unpack"(%arg0) {axis = -1 : i32, num = 2 : i32} : (tensor<3x2xf32>) -> (tensor<3xf32>, tensor<?xf32>)
  return
}

func.func @unpack_of_unranked(%arg0: tensor<*xf32>) {
  %0:2 = "tfl.unpack"(%arg0) {axis = 4 : i32, num = 2 : i32} : (tensor<*xf32>) -> (tensor<*xf32>, tensor<5xf32>)
  return
}

func.func @unpack_of_two_operands(%arg0: tensor<1xf32>, %arg1: tensor<1xf32>) {
  // expected-error@+1 {{has 2 inputs}}
  %0 = "tfl.unpack"(%arg0, %arg1) {axis = 0 : i32, num = 1 : i32} : (tensor<1xf32>, tensor<1xf32>) -> tensor<f32>
  return
}

func.func @unpack_of_no_elements(%arg0: tensor<1x0xf32>) {
  // expected-error@+1 {{its input must have elements, but is [1, 0]}}
  %0 = "tfl.unpack"(%arg0) {axis = 0 : i32, num = 1 : i32} : (tensor<1x0xf32>) -> tensor<0xf32>
  return
}

func.func @unpack_of_a_scalar(%arg0: tensor<f32>) {
  // expected-error@+1 {{axis 0 is outside [0, 0)}}
  %0 = "tfl.unpack"(%arg0) {axis = 0 : i32, num = 1 : i32} : (tensor<f32>) -> tensor<f32>
  return
}

func.func @unpack_axis_outside_the_rank(%arg0: tensor<1x3xf32>) {
  // expected-error@+1 {{axis -3 is outside [-2, 2)}}
  %0 = "tfl.unpack"(%arg0) {axis = -3 : i32, num = 1 : i32} : (tensor<1x3xf32>) -> tensor<3xf32>
  return
}

func.func @unpack_of_another_size(%arg0: tensor<3xf32>) {
  // expected-error@+1 {{differ: 3 and 2}}
  %0:2 = "tfl.unpack"(%arg0) {axis = 0 : i32, num = 2 : i32} : (tensor<3xf32>) -> (tensor<f32>, tensor<f32>)
  return
}

func.func @unpack_with_another_result_count(%arg0: tensor<?xf32>) {
  // expected-error@+1 {{has 1 results, but should have 2}}
  %0 = "tfl.unpack"(%arg0) {axis = 0 : i32, num = 2 : i32} : (tensor<?xf32>) -> tensor<f32>
  return
}

func.func @unpack_with_another_result_shape(%arg0: tensor<2x3xf32>) {
  // expected-error@+1 {{gives f32 [3], not tensor<3x1xf32>}}
  %0:2 = "tfl.unpack"(%arg0) {axis = 0 : i32, num = 2 : i32} : (tensor<2x3xf32>) -> (tensor<3xf32>, tensor<3x1xf32>)
  return
}

func.func @unpack_with_another_last_type(%arg0: tensor<2x!quant.uniform<i8:f32, 0.5>>) {
  // expected-error@+1 {{but its result of f32}}
  %0:2 = "tfl.unpack"(%arg0) {axis = 0 : i32, num = 2 : i32} : (tensor<2x!quant.uniform<i8:f32, 0.5>>) -> (tensor<!quant.uniform<i8:f32, 0.5>>, tensor<f32>)
  return
}

func.func @split_on_an_axis_in_a_vector(%arg0: tensor<2x6xf32>) {
  %c0 = arith.constant dense<-1> : tensor<1xi32>
  %0:2 = "tfl.split"(%c0, %arg0) {num_splits = 2 : i32} : (tensor<1xi32>, tensor<2x6xf32>) -> (tensor<2x3xf32>, tensor<?x3xf32>)
  return
}

func.func @split_on_an_unknown_axis(%arg0: tensor<i32>, %arg1: tensor<5xf32>) {
  %0:2 = "tfl.split"(%arg0, %arg1) {num_splits = 2 : i32} : (tensor<i32>, tensor<5xf32>) -> (tensor<2xf32>, tensor<3xf32>)
  return
}

func.func @split_of_a_dynamic_size(%arg0: tensor<?xf32>) {
  %c0 = arith.constant dense<0> : tensor<i32>
  %0:2 = "tfl.split"(%c0, %arg0) {num_splits = 2 : i32} : (tensor<i32>, tensor<?xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  return
}

func.func @split_with_another_result_count(%arg0: tensor<6xf32>) {
  %c0 = arith.constant dense<0> : tensor<i32>
  // expected-error@+1 {{has 2 results, but should have 3}}
  %0:2 = "tfl.split"(%c0, %arg0) {num_splits = 3 : i32} : (tensor<i32>, tensor<6xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  return
}

func.func @split_into_no_parts(%arg0: tensor<6xf32>) {
  %c0 = arith.constant dense<0> : tensor<i32>
  // expected-error@+1 {{must give between 1 and}}
  "tfl.split"(%c0, %arg0) {num_splits = 0 : i32} : (tensor<i32>, tensor<6xf32>) -> ()
  return
}

func.func @split_axis_outside_the_rank(%arg0: tensor<6xf32>) {
  %c0 = arith.constant dense<1> : tensor<1xi32>
  // expected-error@+1 {{axis 1 is outside [-1, 1)}}
  %0 = "tfl.split"(%c0, %arg0) {num_splits = 1 : i32} : (tensor<1xi32>, tensor<6xf32>) -> tensor<6xf32>
  return
}

func.func @split_axis_in_a_matrix(%arg0: tensor<1x1xi32>, %arg1: tensor<6xf32>) {
  // expected-error@+1 {{its axis must be a scalar or hold one element}}
  %0 = "tfl.split"(%arg0, %arg1) {num_splits = 1 : i32} : (tensor<1x1xi32>, tensor<6xf32>) -> tensor<6xf32>
  return
}

func.func @split_that_does_not_divide(%arg0: tensor<7xf32>) {
  %c0 = arith.constant dense<0> : tensor<i32>
  // expected-error@+1 {{cannot split a size of 7 into 2}}
  %0:2 = "tfl.split"(%c0, %arg0) {num_splits = 2 : i32} : (tensor<i32>, tensor<7xf32>) -> (tensor<?xf32>, tensor<?xf32>)
  return
}

func.func @split_with_another_result_shape(%arg0: tensor<6xf32>) {
  %c0 = arith.constant dense<0> : tensor<i32>
  // expected-error@+1 {{gives f32 [3], not tensor<4xf32>}}
  %0:2 = "tfl.split"(%c0, %arg0) {num_splits = 2 : i32} : (tensor<i32>, tensor<6xf32>) -> (tensor<3xf32>, tensor<4xf32>)
  return
}

func.func @split_v_with_the_rest(%arg0: tensor<7xf32>) {
  %c0 = arith.constant dense<[2, -1]> : tensor<2xi32>
  %c1 = arith.constant dense<0> : tensor<i32>
  %0:2 = "tfl.split_v"(%arg0, %c0, %c1) {num_splits = 2 : i32} : (tensor<7xf32>, tensor<2xi32>, tensor<i32>) -> (tensor<2xf32>, tensor<5xf32>)
  return
}

func.func @split_v_into_no_parts(%arg0: tensor<7xf32>, %arg1: tensor<?xi32>) {
  %c0 = arith.constant dense<0> : tensor<i32>
  // expected-error@+1 {{must give between 1 and}}
  "tfl.split_v"(%arg0, %arg1, %c0) {num_splits = -1 : i32} : (tensor<7xf32>, tensor<?xi32>, tensor<i32>) -> ()
  return
}

func.func @split_v_with_another_result_count(%arg0: tensor<7xf32>, %arg1: tensor<2xi32>) {
  %c0 = arith.constant dense<0> : tensor<i32>
  // expected-error@+1 {{has 1 results, but should have 2}}
  %0 = "tfl.split_v"(%arg0, %arg1, %c0) {num_splits = 2 : i32} : (tensor<7xf32>, tensor<2xi32>, tensor<i32>) -> tensor<7xf32>
  return
}

func.func @split_v_axis_outside_the_rank(%arg0: tensor<7xf32>, %arg1: tensor<1xi32>) {
  %c0 = arith.constant dense<-2> : tensor<i32>
  // expected-error@+1 {{axis -2 is outside [-1, 1)}}
  %0 = "tfl.split_v"(%arg0, %arg1, %c0) {num_splits = 1 : i32} : (tensor<7xf32>, tensor<1xi32>, tensor<i32>) -> tensor<7xf32>
  return
}

func.func @split_v_with_more_sizes(%arg0: tensor<7xf32>) {
  %c0 = arith.constant dense<[2, 2, 3]> : tensor<3xi32>
  %c1 = arith.constant dense<0> : tensor<i32>
  // expected-error@+1 {{needs 2 sizes or positions in size_splits, which has 3}}
  %0:2 = "tfl.split_v"(%arg0, %c0, %c1) {num_splits = 2 : i32} : (tensor<7xf32>, tensor<3xi32>, tensor<i32>) -> (tensor<?xf32>, tensor<?xf32>)
  return
}

func.func @split_v_with_unranked_sizes(%arg0: tensor<7xf32>, %arg1: tensor<*xi32>) {
  %c0 = arith.constant dense<0> : tensor<i32>
  // expected-error@+1 {{its sizes must have rank 1}}
  %0 = "tfl.split_v"(%arg0, %arg1, %c0) {num_splits = 1 : i32} : (tensor<7xf32>, tensor<*xi32>, tensor<i32>) -> tensor<7xf32>
  return
}

func.func @split_v_with_a_size_below_minus_one(%arg0: tensor<7xf32>) {
  %c0 = arith.constant dense<[9, -2]> : tensor<2xi32>
  %c1 = arith.constant dense<0> : tensor<i32>
  // expected-error@+1 {{into parts of [9, -2]}}
  %0:2 = "tfl.split_v"(%arg0, %c0, %c1) {num_splits = 2 : i32} : (tensor<7xf32>, tensor<2xi32>, tensor<i32>) -> (tensor<?xf32>, tensor<?xf32>)
  return
}

func.func @split_v_with_two_rests(%arg0: tensor<7xf32>) {
  %c0 = arith.constant dense<-1> : tensor<2xi32>
  %c1 = arith.constant dense<0> : tensor<i32>
  // expected-error@+1 {{only one size may be -1}}
  %0:2 = "tfl.split_v"(%arg0, %c0, %c1) {num_splits = 2 : i32} : (tensor<7xf32>, tensor<2xi32>, tensor<i32>) -> (tensor<?xf32>, tensor<?xf32>)
  return
}

func.func @split_v_with_another_sum(%arg0: tensor<7xf32>) {
  %c0 = arith.constant dense<[2, 4]> : tensor<2xi32>
  %c1 = arith.constant dense<0> : tensor<i32>
  // expected-error@+1 {{cannot split a size of 7}}
  %0:2 = "tfl.split_v"(%arg0, %c0, %c1) {num_splits = 2 : i32} : (tensor<7xf32>, tensor<2xi32>, tensor<i32>) -> (tensor<?xf32>, tensor<?xf32>)
  return
}

func.func @split_v_with_nothing_left_for_the_rest(%arg0: tensor<7xf32>) {
  %c0 = arith.constant dense<[9, -1]> : tensor<2xi32>
  %c1 = arith.constant dense<0> : tensor<i32>
  // expected-error@+1 {{into parts of [9, -1]}}
  %0:2 = "tfl.split_v"(%arg0, %c0, %c1) {num_splits = 2 : i32} : (tensor<7xf32>, tensor<2xi32>, tensor<i32>) -> (tensor<?xf32>, tensor<?xf32>)
  return
}

func.func @split_v_with_another_result_shape(%arg0: tensor<7xf32>) {
  %c0 = arith.constant dense<[2, -1]> : tensor<2xi32>
  %c1 = arith.constant dense<0> : tensor<i32>
  // expected-error@+1 {{gives f32 [5], not tensor<4xf32>}}
  %0:2 = "tfl.split_v"(%arg0, %c0, %c1) {num_splits = 2 : i32} : (tensor<7xf32>, tensor<2xi32>, tensor<i32>) -> (tensor<2xf32>, tensor<4xf32>)
  return
}
