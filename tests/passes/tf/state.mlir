// RUN: tflower opt %s --tf-freeze-variables | filecheck %s

// CHECK-LABEL: @a_variable_without_a_value_is_not_frozen
// CHECK-NEXT: %[[HANDLE:.*]] = "tf.VarHandleOp"() <{container = "c", shared_name = "v"}> : () -> tensor<!tf_type.resource<tensor<2xf32>>>
// CHECK-NEXT: "tf.ReadVariableOp"(%[[HANDLE]])
func.func @a_variable_without_a_value_is_not_frozen() -> tensor<2xf32> {
  %0 = "tf.VarHandleOp"() {container = "c", shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<2xf32>>>
  %1 = "tf.ReadVariableOp"(%0) : (tensor<!tf_type.resource<tensor<2xf32>>>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: @one_with_a_value_is
// CHECK-NEXT: "tf.Const"() <{value = dense<3> : tensor<i32>}>
func.func @one_with_a_value_is() -> tensor<i32> {
  %0 = "tf.VarHandleOp"() {shared_name = "w", initial_value = dense<3> : tensor<i32>} : () -> tensor<!tf_type.resource<tensor<i32>>>
  %1 = "tf.ReadVariableOp"(%0) : (tensor<!tf_type.resource<tensor<i32>>>) -> tensor<i32>
  return %1 : tensor<i32>
}
