// RUN: tflower opt %s --split-input-file --tfl-runtime-verify --verify-diagnostics

func.func @part_of_a_real_number(%a0: tensor<2xf32>) {
  // expected-error@+1 {{needs complex numbers}}
  %0 = "tfl.real"(%a0) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @part_of_another_width(%a0: tensor<2xcomplex<f32>>) {
  // expected-error@+1 {{not tensor<2xf64>}}
  %0 = "tfl.imag"(%a0) : (tensor<2xcomplex<f32>>) -> tensor<2xf64>
  return
}

// -----

func.func @magnitude_of_another_shape(%a0: tensor<2xcomplex<f32>>) {
  // expected-error@+1 {{not tensor<3xf32>}}
  %0 = "tfl.complex_abs"(%a0) : (tensor<2xcomplex<f32>>) -> tensor<3xf32>
  return
}

// -----

func.func @transform_of_a_vector(%a0: tensor<2xf32>, %a1: tensor<2xi32>) {
  // expected-error@+1 {{rank of at least 2}}
  %0 = "tfl.rfft2d"(%a0, %a1) : (tensor<2xf32>, tensor<2xi32>) -> tensor<2xcomplex<f32>>
  return
}

// -----

func.func @dilate_with_a_vector(%a0: tensor<2xf32>, %a1: tensor<1xi32>, %a2: tensor<2xf32>) {
  // expected-error@+1 {{must be a scalar}}
  %0 = "tfl.dilate"(%a0, %a1, %a2) : (tensor<2xf32>, tensor<1xi32>, tensor<2xf32>) -> tensor<?xf32>
  return
}
