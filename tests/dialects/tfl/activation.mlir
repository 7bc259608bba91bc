// RUN: tflower opt %s --split-input-file --verify-diagnostics

func.func @alpha_spans_or_repeats(%a: tensor<2x3x4xf32>, %b: tensor<1x4xf32>) -> tensor<2x3x4xf32> {
  %0 = "tfl.prelu"(%a, %b) : (tensor<2x3x4xf32>, tensor<1x4xf32>) -> tensor<2x3x4xf32>
  return %0 : tensor<2x3x4xf32>
}

// -----

func.func @alpha_with_the_rank_of_the_input(%a: tensor<2x3x4xf32>, %b: tensor<1x1x4xf32>) -> tensor<2x3x4xf32> {
  // expected-error @+1 {{one axis less than its input, but its alpha is [1, 1, 4]}}
  %0 = "tfl.prelu"(%a, %b) : (tensor<2x3x4xf32>, tensor<1x1x4xf32>) -> tensor<2x3x4xf32>
  return %0 : tensor<2x3x4xf32>
}

// -----

func.func @alpha_with_two_axes_less(%a: tensor<2x3x4xf32>, %b: tensor<4xf32>) -> tensor<2x3x4xf32> {
  // expected-error @+1 {{one axis less}}
  %0 = "tfl.prelu"(%a, %b) : (tensor<2x3x4xf32>, tensor<4xf32>) -> tensor<2x3x4xf32>
  return %0 : tensor<2x3x4xf32>
}

// -----

func.func @alpha_of_another_size(%a: tensor<2x3x4xf32>, %b: tensor<3x2xf32>) -> tensor<2x3x4xf32> {
  // expected-error @+1 {{do not broadcast}}
  %0 = "tfl.prelu"(%a, %b) : (tensor<2x3x4xf32>, tensor<3x2xf32>) -> tensor<2x3x4xf32>
  return %0 : tensor<2x3x4xf32>
}

// -----

func.func @alpha_that_would_repeat_the_input(%a: tensor<2x1x4xf32>, %b: tensor<3x4xf32>) -> tensor<2x3x4xf32> {
  // expected-error @+1 {{must be 1 or the input's}}
  %0 = "tfl.prelu"(%a, %b) : (tensor<2x1x4xf32>, tensor<3x4xf32>) -> tensor<2x3x4xf32>
  return %0 : tensor<2x3x4xf32>
}

// -----

func.func @a_dynamic_input_passes(%a: tensor<?x3x4xf32>, %b: tensor<4xf32>) -> tensor<?x3x4xf32> {
  %0 = "tfl.prelu"(%a, %b) : (tensor<?x3x4xf32>, tensor<4xf32>) -> tensor<?x3x4xf32>
  return %0 : tensor<?x3x4xf32>
}

// -----

func.func @a_result_of_another_rank(%a: tensor<2x3x4xf32>, %b: tensor<3x4xf32>) -> tensor<6x4xf32> {
  // expected-error @+1 {{not tensor<6x4xf32>}}
  %0 = "tfl.prelu"(%a, %b) : (tensor<2x3x4xf32>, tensor<3x4xf32>) -> tensor<6x4xf32>
  return %0 : tensor<6x4xf32>
}

// -----

func.func @a_result_of_another_size(%a: tensor<2x3x4xf32>, %b: tensor<*xf32>) -> tensor<2x3x5xf32> {
  // expected-error @+1 {{must have its input's shape [2, 3, 4]}}
  %0 = "tfl.prelu"(%a, %b) : (tensor<2x3x4xf32>, tensor<*xf32>) -> tensor<2x3x5xf32>
  return %0 : tensor<2x3x5xf32>
}

// -----

func.func @a_result_of_another_storage(%a: tensor<2x!quant.uniform<i8:f32, 0.5>>) -> tensor<2x!quant.uniform<i16:f32, 0.25>> {
  // expected-error @+1 {{but its result of}}
  %0 = "tfl.relu"(%a) : (tensor<2x!quant.uniform<i8:f32, 0.5>>) -> tensor<2x!quant.uniform<i16:f32, 0.25>>
  return %0 : tensor<2x!quant.uniform<i16:f32, 0.25>>
}

// -----

func.func @an_unknown_activation(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{activation is 'ELU'}}
  %0 = "tfl.add"(%a, %b) {fused_activation_function = "ELU"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
