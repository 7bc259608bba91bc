// RUN: tflower opt %s --split-input-file --verify-diagnostics

func.func @arithmetic_that_cannot_broadcast() -> tensor<*xf32> {
  %a = arith.constant dense<1.0> : tensor<2xf32>
  %b = arith.constant dense<1.0> : tensor<3xf32>
  // expected-error @+1 {{tensor<2xf32> and tensor<3xf32>}}
  %0 = "tfl.add"(%a, %b) {fused_activation_function = "NONE"} : (tensor<2xf32>, tensor<3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @a_condition_that_cannot_broadcast(%a: tensor<2xi1>, %b: tensor<3xf32>, %c: tensor<3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{do not broadcast}}
  %0 = "tfl.select_v2"(%a, %b, %c) : (tensor<2xi1>, tensor<3xf32>, tensor<3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @the_ranked_operands_must_broadcast(%a: tensor<2xi1>, %b: tensor<*xf32>, %c: tensor<3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{do not broadcast}}
  %0 = "tfl.select_v2"(%a, %b, %c) : (tensor<2xi1>, tensor<*xf32>, tensor<3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @a_condition_of_integers(%a: tensor<3xi32>, %b: tensor<3xf32>, %c: tensor<3xf32>) -> tensor<3xf32> {
  // expected-error @+1 {{must be boolean}}
  %0 = "tfl.select"(%a, %b, %c) : (tensor<3xi32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// -----

func.func @a_selection_of_two_storages(%a: tensor<3xi1>, %b: tensor<3x!quant.uniform<i8:f32, 0.5>>, %c: tensor<3x!quant.uniform<i16:f32, 0.25>>) -> tensor<3x!quant.uniform<i8:f32, 0.5>> {
  // expected-error @+1 {{its y is of}}
  %0 = "tfl.select_v2"(%a, %b, %c) : (tensor<3xi1>, tensor<3x!quant.uniform<i8:f32, 0.5>>, tensor<3x!quant.uniform<i16:f32, 0.25>>) -> tensor<3x!quant.uniform<i8:f32, 0.5>>
  return %0 : tensor<3x!quant.uniform<i8:f32, 0.5>>
}

// -----

func.func @arithmetic_on_strings(%a: tensor<2x!tf_type.string>, %b: tensor<2x!tf_type.string>) -> tensor<2x!tf_type.string> {
  // expected-error @+1 {{cannot compute with}}
  %0 = "tfl.sub"(%a, %b) {fused_activation_function = "NONE"} : (tensor<2x!tf_type.string>, tensor<2x!tf_type.string>) -> tensor<2x!tf_type.string>
  return %0 : tensor<2x!tf_type.string>
}

// -----

func.func @arithmetic_on_half_bytes(%a: tensor<2xi4>, %b: tensor<2xi4>) -> tensor<2xi4> {
  // expected-error @+1 {{cannot compute with i4}}
  %0 = "tfl.add"(%a, %b) {fused_activation_function = "NONE"} : (tensor<2xi4>, tensor<2xi4>) -> tensor<2xi4>
  return %0 : tensor<2xi4>
}

// -----

func.func @a_cast_of_strings(%a: tensor<2x!tf_type.string>) -> tensor<2xf32> {
  // expected-error @+1 {{cannot cast}}
  %0 = "tfl.cast"(%a) : (tensor<2x!tf_type.string>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @a_sum_of_nothing() -> tensor<2xf32> {
  // expected-error @+1 {{has 0 inputs}}
  %0 = "tfl.add_n"() : () -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @bytes_that_do_not_fill_an_element(%a: tensor<2x3xi8>) -> tensor<2xi32> {
  // expected-error @+1 {{needs a last size of 4}}
  %0 = "tfl.bitcast"(%a) : (tensor<2x3xi8>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
