// RUN: tflower opt %s --split-input-file --tfl-runtime-verify --verify-diagnostics

func.func @rows(%a0: tensor<2xi32>, %a1: tensor<5x3x!quant.uniform<i8:f32, 0.5>>) {
  %0 = "tfl.embedding_lookup"(%a0, %a1) : (tensor<2xi32>, tensor<5x3x!quant.uniform<i8:f32, 0.5>>) -> tensor<2x3xf32>
  return
}

// -----

func.func @rows_of_a_vector(%a0: tensor<2xi32>, %a1: tensor<2xf32>) {
  // expected-error@+1 {{rank of at least 2}}
  %0 = "tfl.embedding_lookup"(%a0, %a1) : (tensor<2xi32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @matrix_of_indices(%a0: tensor<2x1xi32>, %a1: tensor<5x3xf32>) {
  // expected-error@+1 {{must have rank 1}}
  %0 = "tfl.embedding_lookup"(%a0, %a1) : (tensor<2x1xi32>, tensor<5x3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @integer_rows(%a0: tensor<2xi32>, %a1: tensor<5x3xf32>) {
  // expected-error@+1 {{does not give i32}}
  %0 = "tfl.embedding_lookup"(%a0, %a1) : (tensor<2xi32>, tensor<5x3xf32>) -> tensor<2x3xi32>
  return
}
