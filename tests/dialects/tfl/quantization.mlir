// RUN: tflower opt %s --split-input-file --tfl-runtime-verify --verify-diagnostics

func.func @quantize(%a0: tensor<2xf32>) {
  %0 = "tfl.quantize"(%a0) {qtype = tensor<2x!quant.uniform<i8:f32, 0.5>>} : (tensor<2xf32>) -> tensor<2x!quant.uniform<i8:f32, 0.5>>
  return
}

// -----

func.func @quantize_to_another_shape(%a0: tensor<2xf32>) {
  // expected-error@+1 {{must be equal}}
  %0 = "tfl.quantize"(%a0) {qtype = tensor<3x!quant.uniform<i8:f32, 0.5>>} : (tensor<2xf32>) -> tensor<3x!quant.uniform<i8:f32, 0.5>>
  return
}

// -----

func.func @quantize_to_a_float(%a0: tensor<2xf32>) {
  // expected-error@+1 {{must be quantized}}
  %0 = "tfl.quantize"(%a0) {qtype = tensor<2xf32>} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @quantize_against_its_qtype(%a0: tensor<2xf32>) {
  // expected-error@+1 {{but its result}}
  %0 = "tfl.quantize"(%a0) {qtype = tensor<2x!quant.uniform<i8:f32, 0.5>>} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @quantize_plain_integers(%a0: tensor<2xi32>) {
  // expected-error@+1 {{does not take i32}}
  %0 = "tfl.quantize"(%a0) {qtype = tensor<2x!quant.uniform<i8:f32, 0.5>>} : (tensor<2xi32>) -> tensor<2x!quant.uniform<i8:f32, 0.5>>
  return
}

// -----

func.func @dequantize_a_float(%a0: tensor<2xf32>) {
  // expected-error@+1 {{does not take f32}}
  %0 = "tfl.dequantize"(%a0) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @too_many_bits(%a0: tensor<2xf32>) {
  // expected-error@+1 {{must be from 2 to 16}}
  %0 = "tfl.fake_quant"(%a0) {min = 0.0 : f32, max = 1.0 : f32, num_bits = 17 : i32} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @narrow_range(%a0: tensor<2xf32>) {
  // expected-error@+1 {{must be false}}
  %0 = "tfl.fake_quant"(%a0) {min = 0.0 : f32, max = 1.0 : f32, num_bits = 8 : i32, narrow_range = true} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @densify_to_another_type(%a0: tensor<2xf32>) {
  // expected-error@+1 {{not tensor<2xi8>}}
  %0 = "tfl.densify"(%a0) : (tensor<2xf32>) -> tensor<2xi8>
  return
}
