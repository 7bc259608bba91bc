// RUN: tflower opt %s --loop-invariant-code-motion | filecheck %s

// CHECK-LABEL: func.func @constants_and_pure_ops_leave_in_order(
// CHECK-NEXT: %[[ONE:.*]] = arith.constant dense<1.0
// CHECK-NEXT: %[[ABS:.*]] = "tfl.abs"(%arg1)
// CHECK-NEXT: %[[STEP:.*]] = tfl.add %[[ABS]], %[[ONE]]
// CHECK-NEXT: "tfl.while"
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.constant dense<9.0
// CHECK: ^bb0(%[[X:.*]]: tensor<f32>):
// CHECK-NEXT: %[[NEXT:.*]] = tfl.add %[[X]], %[[STEP]]
// CHECK-NEXT: "tfl.ceil"(%[[NEXT]])
func.func @constants_and_pure_ops_leave_in_order(%start: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = "tfl.while"(%start) ({
  ^bb0(%x: tensor<f32>):
    %limit = arith.constant dense<9.0> : tensor<f32>
    %go = tfl.less(%x, %limit) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    "tfl.yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%x: tensor<f32>):
    %one = arith.constant dense<1.0> : tensor<f32>
    %abs = "tfl.abs"(%y) : (tensor<f32>) -> tensor<f32>
    %step = tfl.add %abs, %one {fused_activation_function = "NONE"} : tensor<f32>
    %next = tfl.add %x, %step {fused_activation_function = "NONE"} : tensor<f32>
    %whole = "tfl.ceil"(%next) : (tensor<f32>) -> tensor<f32>
    "tfl.yield"(%whole) : (tensor<f32>) -> ()
  }) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @effects_and_state_stay(
// CHECK-NEXT: "tfl.while"
// CHECK: "tfl.read_variable"
// CHECK-NEXT: "tfl.assign_variable"
// CHECK-NEXT: "tfl.random_uniform"
// CHECK-NEXT: "acme.tick"
func.func @effects_and_state_stay(%go: tensor<i1>, %handle: tensor<!tf_type.resource>, %x: tensor<f32>, %shape: tensor<1xi32>) {
  "tfl.while"() ({
    "tfl.yield"(%go) : (tensor<i1>) -> ()
  }, {
    %0 = "tfl.read_variable"(%handle) : (tensor<!tf_type.resource>) -> tensor<f32>
    "tfl.assign_variable"(%handle, %x) : (tensor<!tf_type.resource>, tensor<f32>) -> ()
    %1 = "tfl.random_uniform"(%shape) {seed = 1 : i64, seed2 = 2 : i64} : (tensor<1xi32>) -> tensor<2xf32>
    %2 = "acme.tick"() : () -> tensor<i32>
    "tfl.yield"() : () -> ()
  }) : () -> ()
  return
}

// CHECK-LABEL: func.func @only_what_cannot_fail_leaves(
// CHECK-NEXT: %[[INSIDE:.*]] = arith.constant dense<3>
// CHECK-NEXT: %[[OUTSIDE:.*]] = arith.constant dense<4>
// CHECK-NEXT: "tfl.gather"(%arg1, %[[INSIDE]])
// CHECK-NEXT: tfl.mul %arg3, %arg3
// CHECK-NEXT: "tfl.shape"(%arg3)
// CHECK-NEXT: "tfl.while"
// CHECK: "tfl.gather"(%arg1, %[[OUTSIDE]])
// CHECK-NEXT: "tfl.gather"(%arg1, %arg2)
// CHECK-NEXT: tfl.div %arg2, %arg2
// CHECK-NEXT: tfl.mul %arg3, %arg4
// CHECK-NEXT: "tfl.reshape"(%arg1, %arg2)
func.func @only_what_cannot_fail_leaves(%go: tensor<i1>, %table: tensor<4xf32>, %n: tensor<1xi32>, %a: tensor<?xf32>, %b: tensor<?xf32>) {
  "tfl.while"() ({
    "tfl.yield"(%go) : (tensor<i1>) -> ()
  }, {
    %inside = arith.constant dense<3> : tensor<i32>
    %outside = arith.constant dense<4> : tensor<i32>
    %0 = "tfl.gather"(%table, %inside) {axis = 0 : i32} : (tensor<4xf32>, tensor<i32>) -> tensor<f32>
    %1 = "tfl.gather"(%table, %outside) {axis = 0 : i32} : (tensor<4xf32>, tensor<i32>) -> tensor<f32>
    %2 = "tfl.gather"(%table, %n) {axis = 0 : i32} : (tensor<4xf32>, tensor<1xi32>) -> tensor<1xf32>
    %3 = tfl.div %n, %n {fused_activation_function = "NONE"} : tensor<1xi32>
    %4 = tfl.mul %a, %a {fused_activation_function = "NONE"} : tensor<?xf32>
    %5 = tfl.mul %a, %b {fused_activation_function = "NONE"} : tensor<?xf32>
    %6 = "tfl.shape"(%a) : (tensor<?xf32>) -> tensor<1xi32>
    %7 = "tfl.reshape"(%table, %n) : (tensor<4xf32>, tensor<1xi32>) -> tensor<4xf32>
    "tfl.yield"() : () -> ()
  }) : () -> ()
  return
}

// CHECK-LABEL: func.func @nested_loops_of_another_dialect(
// CHECK-NEXT: %[[COS:.*]] = "tf.Cos"(%arg1)
// CHECK-NEXT: "tf.WhileRegion"
// CHECK: }, {
// CHECK-NEXT: ^bb0(%[[X:.*]]: tensor<f32>):
// CHECK-NEXT: "tf.Mul"(%[[X]], %[[COS]])
// CHECK-NEXT: "tf.WhileRegion"
func.func @nested_loops_of_another_dialect(%go: tensor<i1>, %y: tensor<f32>) -> tensor<f32> {
  %0 = "tf.WhileRegion"(%y) ({
  ^bb0(%x: tensor<f32>):
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%x: tensor<f32>):
    %1 = "tf.WhileRegion"(%x) ({
    ^bb0(%z: tensor<f32>):
      "tf.Yield"(%go) : (tensor<i1>) -> ()
    }, {
    ^bb0(%z: tensor<f32>):
      %cos = "tf.Cos"(%y) : (tensor<f32>) -> tensor<f32>
      %scaled = "tf.Mul"(%x, %cos) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "tf.Yield"(%scaled) : (tensor<f32>) -> ()
    }) {is_stateless = true} : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%1) : (tensor<f32>) -> ()
  }) {is_stateless = true} : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
