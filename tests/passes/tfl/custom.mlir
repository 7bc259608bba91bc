// RUN: tflower opt %s --tfl-raise-custom-ops | filecheck %s
// RUN: tflower opt %s --tfl-raise-custom-ops --tfl-raise-custom-ops | filecheck %s
// RUN: tflower opt %s --tfl-raise-custom-ops=test-raise-tf-targets=tf.Sub,tf.Other | filecheck %s --check-prefix NAMED

// CHECK-LABEL: func.func @unknown_ops_by_default
// CHECK-SAME: (%[[X:.*]]: tensor<2xf32>, %[[Y:.*]]: tensor<2xf32>)
// CHECK-NEXT: %[[PAIR:.*]]:2 = "tfl.custom_tf"(%[[Y]], %[[X]]) ({
// CHECK-NEXT: ^bb0(%[[A:.*]]: tensor<2xf32>, %[[B:.*]]: tensor<2xf32>):
// CHECK-NEXT: %[[INNER:.*]]:2 = "tf.Mine"(%[[A]], %[[B]]) {depth = 3 : i64}
// CHECK-NEXT: "tfl.yield"(%[[INNER]]#0, %[[INNER]]#1)
// CHECK-NEXT: }) {depth = 3 : i64}
// CHECK-NEXT: "tf.Sub"(%[[PAIR]]#1, %[[PAIR]]#0)

// NAMED-LABEL: func.func @unknown_ops_by_default
// NAMED-NEXT: %[[PAIR:.*]]:2 = "tf.Mine"
// NAMED-NEXT: %[[RESULT:.*]] = "tfl.custom_tf"(%[[PAIR]]#1, %[[PAIR]]#0) ({
// NAMED-NEXT: ^bb0(%[[A:.*]]: tensor<2xf32>, %[[B:.*]]: tensor<2xf32>):
// NAMED-NEXT: "tf.Sub"(%[[A]], %[[B]])
// NAMED: return %[[RESULT]]
func.func @unknown_ops_by_default(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %0:2 = "tf.Mine"(%y, %x) {depth = 3} : (tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  %1 = "tf.Sub"(%0#1, %0#0) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}
