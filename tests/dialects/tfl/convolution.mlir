// RUN: tflower opt %s --split-input-file --verify-diagnostics

func.func @the_result_has_the_rank_of_the_output_shape(%a: tensor<4xi32>, %b: tensor<5x2x2x3xf32>, %c: tensor<1x4x4x3xf32>) -> tensor<8x8x5xf32> {
  %d = "tfl.no_value"() {value} : () -> none
  // expected-error @+1 {{not tensor<8x8x5xf32>}}
  %0 = "tfl.transpose_conv"(%a, %b, %c, %d) {fused_activation_function = "NONE", padding = "SAME", stride_h = 2 : i32, stride_w = 2 : i32} : (tensor<4xi32>, tensor<5x2x2x3xf32>, tensor<1x4x4x3xf32>, none) -> tensor<8x8x5xf32>
  return %0 : tensor<8x8x5xf32>
}

// -----

func.func @the_result_has_the_output_shape(%b: tensor<5x2x2x3xf32>, %c: tensor<1x4x4x3xf32>) -> tensor<1x8x7x5xf32> {
  %a = arith.constant dense<[1, 8, 8, 5]> : tensor<4xi32>
  %d = "tfl.no_value"() {value} : () -> none
  // expected-error @+1 {{gives f32 [1, 8, 8, 5], not tensor<1x8x7x5xf32>}}
  %0 = "tfl.transpose_conv"(%a, %b, %c, %d) {fused_activation_function = "NONE", padding = "SAME", stride_h = 2 : i32, stride_w = 2 : i32} : (tensor<4xi32>, tensor<5x2x2x3xf32>, tensor<1x4x4x3xf32>, none) -> tensor<1x8x7x5xf32>
  return %0 : tensor<1x8x7x5xf32>
}

// -----

func.func @as_many_elements_are_not_enough(%b: tensor<5x2x2x3xf32>, %c: tensor<1x4x4x3xf32>) -> tensor<1x4x16x5xf32> {
  %a = arith.constant dense<[1, 8, 8, 5]> : tensor<4xi32>
  %d = "tfl.no_value"() {value} : () -> none
  // expected-error @+1 {{gives f32 [1, 8, 8, 5]}}
  %0 = "tfl.transpose_conv"(%a, %b, %c, %d) {fused_activation_function = "NONE", padding = "SAME", stride_h = 2 : i32, stride_w = 2 : i32} : (tensor<4xi32>, tensor<5x2x2x3xf32>, tensor<1x4x4x3xf32>, none) -> tensor<1x4x16x5xf32>
  return %0 : tensor<1x4x16x5xf32>
}

// -----

func.func @the_result_may_say_less(%b: tensor<5x2x2x3xf32>, %c: tensor<1x4x4x3xf32>) -> tensor<?x8x?x5xf32> {
  %a = arith.constant dense<[1, 8, 8, 5]> : tensor<4xi32>
  %d = "tfl.no_value"() {value} : () -> none
  %0 = "tfl.transpose_conv"(%a, %b, %c, %d) {fused_activation_function = "NONE", padding = "SAME", stride_h = 2 : i32, stride_w = 2 : i32} : (tensor<4xi32>, tensor<5x2x2x3xf32>, tensor<1x4x4x3xf32>, none) -> tensor<?x8x?x5xf32>
  return %0 : tensor<?x8x?x5xf32>
}

// -----

func.func @the_output_shape_may_be_unknown(%a: tensor<?xi32>, %b: tensor<5x2x2x3xf32>, %c: tensor<1x4x4x3xf32>) -> tensor<*xf32> {
  %d = "tfl.no_value"() {value} : () -> none
  %0 = "tfl.transpose_conv"(%a, %b, %c, %d) {fused_activation_function = "NONE", padding = "SAME", stride_h = 2 : i32, stride_w = 2 : i32} : (tensor<?xi32>, tensor<5x2x2x3xf32>, tensor<1x4x4x3xf32>, none) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @the_bias_is_a_vector(%a: tensor<1x4x4x3xf32>, %b: tensor<5x1x1x3xf32>, %c: tensor<5x1xf32>) -> tensor<1x2x2x5xf32> {
  // expected-error @+1 {{bias must have rank 1}}
  %0 = "tfl.conv_2d"(%a, %b, %c) {fused_activation_function = "NONE", padding = "SAME", stride_h = 2 : i32, stride_w = 2 : i32} : (tensor<1x4x4x3xf32>, tensor<5x1x1x3xf32>, tensor<5x1xf32>) -> tensor<1x2x2x5xf32>
  return %0 : tensor<1x2x2x5xf32>
}

// -----

func.func @weights_may_be_integers(%a: tensor<1x4x4x3xf32>, %b: tensor<5x1x1x3xi8>) -> tensor<1x2x2x5xf32> {
  %c = "tfl.no_value"() {value} : () -> none
  %0 = "tfl.conv_2d"(%a, %b, %c) {fused_activation_function = "NONE", padding = "SAME", stride_h = 2 : i32, stride_w = 2 : i32} : (tensor<1x4x4x3xf32>, tensor<5x1x1x3xi8>, none) -> tensor<1x2x2x5xf32>
  return %0 : tensor<1x2x2x5xf32>
}

// -----

func.func @the_channels_of_a_volume(%a: tensor<1x4x4x4x3xf32>, %b: tensor<1x1x1x2x5xf32>) -> tensor<*xf32> {
  %c = "tfl.no_value"() {value} : () -> none
  // expected-error @+1 {{differ: 3 and 2}}
  %0 = "tfl.conv_3d"(%a, %b, %c) {fused_activation_function = "NONE", padding = "SAME", stride_h = 2 : i32, stride_w = 2 : i32, stride_d = 1 : i32} : (tensor<1x4x4x4x3xf32>, tensor<1x1x1x2x5xf32>, none) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @the_bias_of_a_volume(%a: tensor<1x4x4x4x3xf32>, %b: tensor<1x1x1x3x5xf32>, %c: tensor<4xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{differ: 5 and 4}}
  %0 = "tfl.conv_3d"(%a, %b, %c) {fused_activation_function = "NONE", padding = "SAME", stride_h = 2 : i32, stride_w = 2 : i32, stride_d = 1 : i32} : (tensor<1x4x4x4x3xf32>, tensor<1x1x1x3x5xf32>, tensor<4xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @an_unknown_padding(%a: tensor<1x4x4x3xf32>, %b: tensor<5x1x1x3xf32>) -> tensor<*xf32> {
  %c = "tfl.no_value"() {value} : () -> none
  // expected-error @+1 {{padding is 'FULL'}}
  %0 = "tfl.conv_2d"(%a, %b, %c) {fused_activation_function = "NONE", padding = "FULL", stride_h = 2 : i32, stride_w = 2 : i32} : (tensor<1x4x4x3xf32>, tensor<5x1x1x3xf32>, none) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
