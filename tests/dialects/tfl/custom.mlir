// RUN: tflower opt %s --split-input-file --tfl-runtime-verify --verify-diagnostics

func.func @options_as_bytes(%a0: tensor<2xf32>, %a1: none) {
  %0 = "tfl.custom"(%a0, %a1) {custom_code = "Mine", custom_option = #tfl<const_bytes : "0x0102">} : (tensor<2xf32>, none) -> tensor<2xf32>
  return
}

// -----

func.func @options_of_the_declared_length(%a0: tensor<2xf32>) {
  %0 = "tfl.custom"(%a0) {custom_code = "Mine", custom_option = opaque<"tfl", "0x0102"> : tensor<2xi8>} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @options_of_a_dynamic_shape(%a0: tensor<2xf32>) {
  // expected-error@+1 {{must have a static shape}}
  %0 = "tfl.custom"(%a0) {custom_code = "Mine", custom_option = opaque<"tfl", "0x0102"> : tensor<?xi8>} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @options_of_no_rank(%a0: tensor<2xf32>) {
  // expected-error@+1 {{must have a static shape}}
  %0 = "tfl.custom"(%a0) {custom_code = "Mine", custom_option = opaque<"tfl", "0x0102"> : tensor<*xi8>} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @options_of_another_length(%a0: tensor<2xf32>) {
  // expected-error@+1 {{has 2 bytes, but the type tensor<3xi8>}}
  %0 = "tfl.custom"(%a0) {custom_code = "Mine", custom_option = opaque<"tfl", "0x0102"> : tensor<3xi8>} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @options_that_are_no_bytes(%a0: tensor<2xf32>) {
  // expected-error@+1 {{must be bytes}}
  %0 = "tfl.custom"(%a0) {custom_code = "Mine", custom_option = 3} : (tensor<2xf32>) -> tensor<2xf32>
  return
}
