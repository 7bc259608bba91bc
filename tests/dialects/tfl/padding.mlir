// RUN: tflower opt %s --split-input-file --verify-diagnostics

func.func @a_row_for_each_axis(%a: tensor<2x3xf32>, %b: tensor<1x4xi32>) -> tensor<*xf32> {
  // expected-error @+1 {{differ: 2 and 1}}
  %0 = "tfl.pad"(%a, %b) : (tensor<2x3xf32>, tensor<1x4xi32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @paddings_are_a_matrix(%a: tensor<2x3xf32>, %b: tensor<4xi32>) -> tensor<*xf32> {
  // expected-error @+1 {{paddings must have rank 2}}
  %0 = "tfl.mirror_pad"(%a, %b) {mode = #tfl<mirror_pad_attr REFLECT>} : (tensor<2x3xf32>, tensor<4xi32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @the_constant_is_a_scalar(%a: tensor<2xf32>, %b: tensor<1x2xi32>, %c: tensor<2xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{constant must have rank 0}}
  %0 = "tfl.padv2"(%a, %b, %c) : (tensor<2xf32>, tensor<1x2xi32>, tensor<2xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
