// RUN: tflower opt %s --split-input-file --verify-diagnostics

func.func @rank_of_a_constant_is_that_of_its_value(%x: tensor<2x3xf32>) {
  %axes = "tf.Const"() {value = dense<0> : tensor<1x1xi32>} : () -> tensor<*xi32>
  // expected-error@+1 {{its axes must have rank 0 or 1, but are tensor<1x1xi32>}}
  %0 = "tf.Sum"(%x, %axes) : (tensor<2x3xf32>, tensor<*xi32>) -> tensor<*xf32>
  return
}
func.func @size_of_a_constant_is_that_of_its_value(%x: tensor<2x3xf32>) {
  %bias = "tf.Const"() {value = dense<1.0> : tensor<4xf32>} : () -> tensor<?xf32>
  // expected-error@+1 {{differ: 3 and 4}}
  %0 = "tf.BiasAdd"(%x, %bias) : (tensor<2x3xf32>, tensor<?xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @unknown_ranks_and_sizes_pass(%any: tensor<*xf32>, %axes: tensor<*xi32>, %x: tensor<2x?xf32>, %v: tensor<3xf32>) {
  %0 = "tf.BiasAdd"(%any, %any) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %1 = "tf.BiasAdd"(%x, %v) : (tensor<2x?xf32>, tensor<3xf32>) -> tensor<2x?xf32>
  %2 = "tf.Sum"(%x, %axes) : (tensor<2x?xf32>, tensor<*xi32>) -> tensor<*xf32>
  %3 = "tf.FakeQuantWithMinMaxVarsPerChannel"(%x, %any, %v) : (tensor<2x?xf32>, tensor<*xf32>, tensor<3xf32>) -> tensor<2x?xf32>
  return
}
func.func @rank_too_low(%v: tensor<3xf32>) {
  // expected-error@+1 {{must have rank 2 or more}}
  %0 = "tf.BiasAdd"(%v, %v) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}
func.func @float_tensor_of_another_rank(%v: tensor<3xf32>, %s: tensor<f32>) {
  // expected-error@+1 {{its min must have rank 0, but is [3]}}
  %0 = "tf.FakeQuantWithMinMaxVars"(%v, %v, %s) : (tensor<3xf32>, tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  return
}
func.func @tensor_that_is_not_of_floats(%x: tensor<1x2x2x3xf32>, %v: tensor<3xf32>, %n: tensor<3xi32>) {
  // expected-error@+1 {{its mean must be a float tensor of rank 1, but is tensor<3xi32>}}
  %0:5 = "tf.FusedBatchNorm"(%x, %v, %v, %n, %v) : (tensor<1x2x2x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xi32>, tensor<3xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @equality_that_cannot_broadcast(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  %0 = "tf.NotEqual"(%a, %b) {incompatible_shape_error = false} : (tensor<2xf32>, tensor<3xf32>) -> tensor<*xi1>
  // expected-error@+1 {{shapes [2] and [3] do not broadcast}}
  %1 = "tf.Equal"(%a, %b) : (tensor<2xf32>, tensor<3xf32>) -> tensor<*xi1>
  return
}
func.func @reduced_axis_out_of_range(%x: tensor<2x3xf32>) {
  %axes = "tf.Const"() {value = dense<[-2, 1, -3]> : tensor<3xi32>} : () -> tensor<3xi32>
  // expected-error@+1 {{its axis at position 2 is -3, outside [-2, 2)}}
  %0 = "tf.Max"(%x, %axes) : (tensor<2x3xf32>, tensor<3xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @sizes_must_agree_across_the_whole_list(%a: tensor<?x2xf32>, %b: tensor<3x?xf32>, %c: tensor<4x2xf32>, %any: tensor<*xf32>) {
  %0 = "tf.Pack"(%any, %a, %b) : (tensor<*xf32>, tensor<?x2xf32>, tensor<3x?xf32>) -> tensor<3x3x2xf32>
  // expected-error@+1 {{type tensor<4x2xf32> is not compatible with those before it: expected size 3 at axis 0}}
  %1 = "tf.Pack"(%a, %b, %c) : (tensor<?x2xf32>, tensor<3x?xf32>, tensor<4x2xf32>) -> tensor<*xf32>
  return
}
func.func @ranks_must_agree(%a: tensor<?x2xf32>, %b: tensor<2xf32>) {
  // expected-error@+1 {{type tensor<2xf32> is not compatible with those before it: expected rank 2}}
  %0 = "tf.Pack"(%a, %b) : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<*xf32>
  return
}
func.func @unknown_axis_is_the_first_that_differs(%a: tensor<2x2xf32>, %b: tensor<2x3xf32>, %c: tensor<4x2xf32>, %axis: tensor<i32>) {
  %0 = "tf.ConcatV2"(%a, %b, %a, %axis) : (tensor<2x2xf32>, tensor<2x3xf32>, tensor<2x2xf32>, tensor<i32>) -> tensor<*xf32>
  // expected-error@+1 {{expected size 2 at axis 0}}
  %1 = "tf.ConcatV2"(%a, %b, %c, %axis) : (tensor<2x2xf32>, tensor<2x3xf32>, tensor<4x2xf32>, tensor<i32>) -> tensor<*xf32>
  return
}
func.func @only_a_constant_axis_may_differ(%a: tensor<2x2xf32>, %b: tensor<2x3xf32>) {
  %last = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %first = "tf.Const"() {value = dense<-2> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.ConcatV2"(%a, %b, %last) : (tensor<2x2xf32>, tensor<2x3xf32>, tensor<i32>) -> tensor<2x5xf32>
  // expected-error@+1 {{expected size 2 at axis 1}}
  %1 = "tf.ConcatV2"(%a, %b, %first) : (tensor<2x2xf32>, tensor<2x3xf32>, tensor<i32>) -> tensor<*xf32>
  return
}

// -----

func.func private @stop(%x: tensor<*xf32>) -> tensor<i1> {
  %0 = "tf.Const"() {value = dense<false> : tensor<i1>} : () -> tensor<i1>
  return %0 : tensor<i1>
}
func.func private @keep(%x: tensor<?xf32>) -> tensor<?xf32> {
  return %x : tensor<?xf32>
}
func.func private @three(%x: tensor<3xf32>) -> tensor<3xf32> {
  return %x : tensor<3xf32>
}
func.func @references_and_unknown_sizes_match(%x: tensor<2x!tf_type.f32ref>) {
  %0 = "tf.While"(%x) {cond = @stop, body = @keep} : (tensor<2x!tf_type.f32ref>) -> tensor<2xf32>
  return
}
func.func @lists_of_different_lengths(%x: tensor<2xf32>) {
  // expected-error@+1 {{its inputs (size = 2) should have the same number of values as its condition inputs (size = 1)}}
  %0:2 = "tf.While"(%x, %x) {cond = @stop, body = @keep} : (tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  return
}
func.func @different_shapes(%x: tensor<2xf32>) {
  // expected-error@+1 {{its input type tensor<2xf32> is incompatible with its body input type tensor<3xf32> at index 0}}
  %0 = "tf.While"(%x) {cond = @stop, body = @three} : (tensor<2xf32>) -> tensor<*xf32>
  return
}
func.func @shape_that_may_change(%x: tensor<2xf32>) {
  %0 = "tf.While"(%x) {cond = @stop, body = @keep, shape_invariant} : (tensor<2xf32>) -> tensor<4xf32>
  // expected-error@+1 {{its input type tensor<2xf32> is incompatible with its result type tensor<4xf32>}}
  %1 = "tf.While"(%x) {cond = @stop, body = @keep} : (tensor<2xf32>) -> tensor<4xf32>
  return
}
func.func @different_elements(%c: tensor<i1>, %x: tensor<3xi32>) {
  // expected-error@+1 {{its then_branch input type tensor<?xf32> is incompatible with its input type tensor<3xi32> at index 0}}
  %0 = "tf.If"(%c, %x) {then_branch = @keep, else_branch = @three} : (tensor<i1>, tensor<3xi32>) -> tensor<3xf32>
  return
}
func.func @branch_with_another_result(%i: tensor<i32>, %x: tensor<?xf32>) {
  // expected-error@+1 {{its branch #1 result type tensor<3xf32> is incompatible with its result type tensor<2xf32>}}
  %0 = "tf.Case"(%i, %x) {branches = [@keep, @three]} : (tensor<i32>, tensor<?xf32>) -> tensor<2xf32>
  return
}
func.func private @elsewhere(tensor<2xf32>, tensor<2xf32>)
func.func @function_without_a_body(%x: tensor<2xf32>) {
  // expected-error@+1 {{its inputs (size = 1) should have the same number of values as its function inputs (size = 2)}}
  "tf.PartitionedCall"(%x) {f = @elsewhere} : (tensor<2xf32>) -> ()
  return
}
func.func @missing_function(%x: tensor<2xf32>) {
  // expected-error@+1 {{there is no function 'nowhere'}}
  "tf.PartitionedCall"(%x) {f = @nowhere} : (tensor<2xf32>) -> ()
  return
}
func.func @region_that_yields_another_type(%x: tensor<2xf32>, %c: tensor<i1>) {
  // expected-error@+1 {{its body result type tensor<i1> is incompatible with its body input type tensor<2xf32> at index 0}}
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%a: tensor<2xf32>):
    "tf.Yield"(%c) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: tensor<2xf32>):
    "tf.Yield"(%c) : (tensor<i1>) -> ()
  }) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @too_many_bits(%x: tensor<3xf32>) {
  // expected-error@+1 {{its num_bits must be from 2 to 16, not 17}}
  %0 = "tf.FakeQuantWithMinMaxArgs"(%x) {num_bits = 17} : (tensor<3xf32>) -> tensor<3xf32>
  return
}
func.func @empty_range(%x: tensor<3xf32>) {
  // expected-error@+1 {{its range from 1.0 to 1.0 is empty}}
  %0 = "tf.FakeQuantWithMinMaxArgs"(%x) {min = 1.0 : f32, max = 1.0 : f32} : (tensor<3xf32>) -> tensor<3xf32>
  return
}
func.func @ranges_for_other_channels(%x: tensor<3x2xf32>, %v: tensor<3xf32>) {
  // expected-error@+1 {{the last size of its input and that of its min differ: 2 and 3}}
  %0 = "tf.FakeQuantWithMinMaxVarsPerChannel"(%x, %v, %v) : (tensor<3x2xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3x2xf32>
  return
}
func.func @vector_of_no_format(%v: tensor<3xi32>) {
  // expected-error@+1 {{needs 4 entries or 2 fewer, not 3}}
  %0 = "tf.DataFormatVecPermute"(%v) : (tensor<3xi32>) -> tensor<3xi32>
  return
}
func.func @paddings_in_a_vector(%x: tensor<3xf32>, %v: tensor<2xi32>) {
  // expected-error@+1 {{its paddings must have rank 2, but is tensor<2xi32>}}
  %0 = "tf.Pad"(%x, %v) : (tensor<3xf32>, tensor<2xi32>) -> tensor<?xf32>
  return
}
func.func @reshape_to_more_elements(%x: tensor<3xf32>, %v: tensor<2xi32>) {
  // expected-error@+1 {{cannot reshape [3] to [2, 2]}}
  %0 = "tf.Reshape"(%x, %v) : (tensor<3xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return
}
func.func @variable_of_no_type() {
  // expected-error@+1 {{must give a handle with the type of its variable}}
  %0 = "tf.VarHandleOp"() {shared_name = "v"} : () -> tensor<!tf_type.resource>
  return
}
func.func @arithmetic_on_strings(%x: tensor<!tf_type.string>) {
  // expected-error@+1 {{computes on numbers, not on !tf_type.string}}
  %0 = "tf.Log1p"(%x) : (tensor<!tf_type.string>) -> tensor<!tf_type.string>
  return
}

// -----

func.func @bitcast_to_a_type_known_only_by_name(%x: tensor<3xui16>) -> tensor<3x!tf_type.quint16> {
  %0 = "tf.Bitcast"(%x) : (tensor<3xui16>) -> tensor<3x!tf_type.quint16>
  return %0 : tensor<3x!tf_type.quint16>
}
