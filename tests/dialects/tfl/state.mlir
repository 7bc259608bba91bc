// RUN: tflower opt %s --split-input-file --tfl-runtime-verify --verify-diagnostics

func.func @read_from_no_handle(%a0: tensor<2xf32>) {
  // expected-error@+1 {{does not take f32}}
  %0 = "tfl.read_variable"(%a0) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @handle_of_floats() {
  // expected-error@+1 {{gives a resource, not f32}}
  %0 = "tfl.var_handle"() : () -> tensor<2xf32>
  return
}

// -----

func.func @float_keys(%a0: tensor<!tf_type.resource>, %a1: tensor<2xf32>, %a2: tensor<2xf32>) {
  // expected-error@+1 {{does not take f32}}
  %0 = "tfl.hashtable_find"(%a0, %a1, %a2) : (tensor<!tf_type.resource>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @missing_initializer() {
  // expected-error@+1 {{there is no function 'absent'}}
  "tfl.call_once"() {session_init_function = "absent"} : () -> ()
  return
}

// -----

func.func @initializer_with_inputs() {
  // expected-error@+1 {{must take and give nothing}}
  "tfl.call_once"() {session_init_function = "takes_one"} : () -> ()
  return
}
func.func @takes_one(%x: tensor<f32>) {
  return
}
