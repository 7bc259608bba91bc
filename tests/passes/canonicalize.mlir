// RUN: tflower opt %s --canonicalize --tfl-legalize-tf | filecheck %s

// CHECK: func.func private @in_a_nested_module
module @inner {
  func.func private @in_a_nested_module() {
    return
  }
}

// CHECK-LABEL: @a_constant_keeps_its_declared_type_in_each_dialect
// CHECK-NEXT: "tfl.pseudo_const"() <{value = dense<[2, 3]> : tensor<2xi32>}> : () -> tensor<?xi32>
func.func @a_constant_keeps_its_declared_type_in_each_dialect(%x: tensor<2x3xf32>) -> tensor<?xi32> {
  %0 = "tf.Shape"(%x) : (tensor<2x3xf32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}
