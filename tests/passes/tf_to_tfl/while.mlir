// RUN: tflower opt %s --tfl-legalize-tf-while | filecheck %s

func.func private @is_short(%x: tensor<?xf32>) -> tensor<i1> {
  %size = "tf.Size"(%x) : (tensor<?xf32>) -> tensor<i32>
  %most = "tf.Const"() {value = dense<7> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Less"(%size, %most) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %0 : tensor<i1>
}
func.func private @doubled(%x: tensor<?xf32>) -> tensor<?xf32> {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.ConcatV2"(%x, %x, %axis) : (tensor<?xf32>, tensor<?xf32>, tensor<i32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
func.func private @never(%x: tensor<?xf32>) -> tensor<i32> {
  %0 = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  return %0 : tensor<i32>
}

// CHECK-LABEL: func.func @regions_call_the_functions(
// CHECK-NEXT: %[[LOOP:.*]] = "tfl.while"(%arg0)
// CHECK-NEXT: ^bb0(%[[X:.*]]: tensor<?xf32>):
// CHECK-NEXT: %[[GO:.*]] = func.call @is_short(%[[X]])
// CHECK-NEXT: "tfl.yield"(%[[GO]])
// CHECK: ^bb0(%[[X:.*]]: tensor<?xf32>):
// CHECK-NEXT: %[[NEXT:.*]] = func.call @doubled(%[[X]])
// CHECK-NEXT: "tfl.yield"(%[[NEXT]])
// CHECK-NEXT: is_stateless = true
// CHECK-NEXT: return %[[LOOP]]
func.func @regions_call_the_functions(%x: tensor<2xf32>) -> tensor<?xf32> {
  %0 = "tf.While"(%x) {cond = @is_short, body = @doubled, is_stateless = true} : (tensor<2xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func.func @condition_of_integers_stays(
// CHECK-NEXT: "tf.While"(%arg0)
func.func @condition_of_integers_stays(%x: tensor<2xf32>) -> tensor<?xf32> {
  %0 = "tf.While"(%x) {cond = @never, body = @doubled, is_stateless = true} : (tensor<2xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func.func @a_flag_of_unknown_rank_is_passed_on(
// CHECK-NEXT: "tfl.while"
func.func @a_flag_of_unknown_rank_is_passed_on(%x: tensor<*xi1>) -> tensor<*xi1> {
  %0 = "tf.While"(%x) {cond = @flipped, body = @flipped, is_stateless = true} : (tensor<*xi1>) -> tensor<*xi1>
  return %0 : tensor<*xi1>
}
func.func private @flipped(%x: tensor<*xi1>) -> tensor<*xi1> {
  %0 = "tf.LogicalNot"(%x) : (tensor<*xi1>) -> tensor<*xi1>
  return %0 : tensor<*xi1>
}
