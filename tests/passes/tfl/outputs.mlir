// RUN: tflower opt %s --tfl-separate-outputs --tfl-runtime-verify | filecheck %s
// RUN: tflower opt %s --tfl-separate-outputs --tfl-separate-outputs | filecheck %s

// CHECK-LABEL: func.func @every_type_is_copied_but_handles(
// CHECK-NEXT: %[[SHAPE:.*]] = "tfl.shape"(%arg0)
// CHECK-NEXT: %[[WORDS:.*]] = "tfl.reshape"(%arg0, %[[SHAPE]])
// CHECK-NEXT: arith.constant
// CHECK-NEXT: %[[BYTES:.*]] = "tfl.reshape"(%arg1, {{.*}} -> tensor<2x!quant.uniform<i8:f32, 5.0
// CHECK-NEXT: return %[[WORDS]], %[[BYTES]], %arg2
func.func @every_type_is_copied_but_handles(%a: tensor<*x!tf_type.string>, %b: tensor<2x!quant.uniform<i8:f32, 0.5>>, %c: tensor<!tf_type.resource>)
    -> (tensor<*x!tf_type.string>, tensor<2x!quant.uniform<i8:f32, 0.5>>, tensor<!tf_type.resource>)
    attributes {tflower.input_tensors = ["a", "b", "c"], tflower.output_tensors = ["x", "y", "z"]} {
  return %a, %b, %c : tensor<*x!tf_type.string>, tensor<2x!quant.uniform<i8:f32, 0.5>>, tensor<!tf_type.resource>
}

// CHECK-LABEL: func.func @one_name_needs_one_tensor(
// CHECK-NEXT: return %arg0, %arg0
func.func @one_name_needs_one_tensor(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
    attributes {tflower.input_tensors = ["x"], tflower.output_tensors = ["x", "x"]} {
  return %x, %x : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: func.func private @private_functions_have_no_names(
// CHECK-NEXT: return %arg0
func.func private @private_functions_have_no_names(%x: tensor<2xf32>) -> tensor<2xf32> {
  return %x : tensor<2xf32>
}

// CHECK-LABEL: func.func @branches_of_strings_and_constants(
// CHECK-NEXT: "tfl.if"
// CHECK: %[[SHAPE:.*]] = "tfl.shape"(%arg1)
// CHECK-NEXT: %[[LATE:.*]] = "tfl.select_v2"(%{{.*}}, %[[SHAPE]], %[[SHAPE]])
// CHECK-NEXT: %[[WORDS:.*]] = "tfl.reshape"(%arg1, %[[LATE]])
// CHECK-NEXT: arith.constant dense<true>
// CHECK-NEXT: %[[ONE:.*]] = "tfl.select_v2"
// CHECK-NEXT: "tfl.yield"(%[[WORDS]], %[[ONE]], %arg2)
func.func @branches_of_strings_and_constants(%c: tensor<i1>, %words: tensor<2x!tf_type.string>, %handle: tensor<!tf_type.resource>) {
  %0:3 = "tfl.if"(%c) ({
    %one = arith.constant dense<1.0> : tensor<f32>
    "tfl.yield"(%words, %one, %handle) : (tensor<2x!tf_type.string>, tensor<f32>, tensor<!tf_type.resource>) -> ()
  }, {
    %two = arith.constant dense<2.0> : tensor<f32>
    "tfl.yield"(%words, %two, %handle) : (tensor<2x!tf_type.string>, tensor<f32>, tensor<!tf_type.resource>) -> ()
  }) : (tensor<i1>) -> (tensor<2x!tf_type.string>, tensor<f32>, tensor<!tf_type.resource>)
  return
}

// CHECK-LABEL: func.func @branch_without_results(
// CHECK-NEXT: "tfl.if"
// CHECK-COUNT-4: "tfl.reshape"
// CHECK-NOT: "tfl.reshape"
func.func @branch_without_results(%c: tensor<i1>, %x: tensor<*xf32>) {
  "tfl.if"(%c) ({
    %0 = "tfl.if"(%c) ({
      "tfl.yield"(%x) : (tensor<*xf32>) -> ()
    }, {
      "tfl.yield"(%x) : (tensor<*xf32>) -> ()
    }) : (tensor<i1>) -> tensor<*xf32>
    "tfl.yield"() : () -> ()
  }, {
    "tfl.yield"() : () -> ()
  }) : (tensor<i1>) -> ()
  return
}
