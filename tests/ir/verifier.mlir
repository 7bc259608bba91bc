// RUN: tflower opt %s --verify-diagnostics

// Each function's first error is reported.

// expected-error@+1 {{returns (tensor<2xf32>), but its type is (tensor<2xf32>) -> tensor<3xf32>}}
func.func @other_result_type(%x: tensor<2xf32>) -> tensor<3xf32> {
  return %x : tensor<2xf32>
}

// expected-error@below {{does not end in a terminator}}
func.func @no_return(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Exp"(%x) : (tensor<f32>) -> tensor<f32>
}

func.func @return_in_the_middle() {
  return
  // expected-error@above {{must be the last op}}
  return
}

func.func @twin() {
  return
}
func.func @twin() { // expected-error {{another function has its name}}
  return
}

func.func @missing_callee() {
  // expected-error@+1 {{there is no function 'nowhere'}}
  call @nowhere() : () -> ()
  return
}

func.func @wrong_arguments(%x: tensor<f32>) {
  // expected-error-re@+1 {{takes (tensor<f32>), but '{{t.i}}n' takes ()}}
  call @twin(%x) : (tensor<f32>) -> ()
  return
}

func.func @wrong_result(%x: tensor<2xf32>) {
  // expected-error@+1 {{tf.Exp: gives f32 [2], not tensor<3xf32>}}
  %0 = "tf.Exp"(%x) : (tensor<2xf32>) -> tensor<3xf32>
  return
}

func.func @operand_count(%x: tensor<2xf32>) {
  // expected-error@+1 {{has 1 inputs, but takes x y}}
  %0 = "tf.Mul"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

func.func @no_tensor(%x: f32) {
  // expected-error@+1 {{its operand 0 must be a tensor, not f32}}
  %0 = "tf.Exp"(%x) : (f32) -> f32
  return
}

func.func @attribute_type(%x: tensor<1xf32>) {
  // expected-error@+1 {{its attribute squeeze_dims must be a list of integers}}
  %0 = "tf.Squeeze"(%x) {squeeze_dims = ["a"]} : (tensor<1xf32>) -> tensor<f32>
  return
}

func.func @region_count(%x: tensor<f32>) {
  // expected-error@+1 {{has 1 regions, but should have 0}}
  %0 = "tf.Exp"(%x) ({
    "tf.Yield"() : () -> ()
  }) : (tensor<f32>) -> tensor<f32>
  return
}

func.func @shrinking_backwards(%x: tensor<3xf32>) {
  %zero = arith.constant dense<0> : tensor<1xi32>
  %back = arith.constant dense<-1> : tensor<1xi32>
  // expected-error@+1 {{shrinks an axis whose stride is negative}}
  %0 = "tf.StridedSlice"(%x, %zero, %zero, %back) {shrink_axis_mask = 1} : (tensor<3xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<f32>
  return
}

func.func @logic_on_numbers(%x: tensor<2xf32>) {
  // expected-error@+1 {{takes booleans, not f32}}
  %0 = "tf.LogicalNot"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return
}
