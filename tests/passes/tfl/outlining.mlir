// RUN: tflower opt %s --split-input-file --tfl-while-loop-outline | filecheck %s
// RUN: tflower opt %s --split-input-file --tfl-while-loop-outline --tfl-while-loop-outline | filecheck %s

// CHECK-LABEL: func.func @captures_become_loop_values(
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant dense<0>
// CHECK-NEXT: %[[LOOP:.*]]:4 = "tfl.while"(%[[ZERO]], %arg1, %arg0, %arg1)
// CHECK-NEXT: ^bb0(%[[A:.*]]: tensor<i32>, %[[B:.*]]: tensor<?xf32>, %[[C:.*]]: tensor<i32>, %[[D:.*]]: tensor<2xf32>):
// CHECK-NEXT: %[[GO:.*]] = func.call @loop1_cond(%[[A]], %[[B]], %[[C]], %[[D]])
// CHECK-NEXT: "tfl.yield"(%[[GO]])
// CHECK: %[[N:.*]]:4 = func.call @loop1_body(
// CHECK-NEXT: "tfl.yield"(%[[N]]#0, %[[N]]#1, %[[N]]#2, %[[N]]#3)
// CHECK-NEXT: is_stateless = true
// CHECK-NEXT: return %[[LOOP]]#1
// CHECK-LABEL: func.func private @loop1_cond(
// CHECK-NEXT: tfl.less(%arg0, %arg2)
// CHECK-LABEL: func.func private @loop1_body(
// CHECK-SAME: -> (tensor<i32>, tensor<?xf32>, tensor<i32>, tensor<2xf32>)
// CHECK-NEXT: %[[ONE:.*]] = arith.constant dense<1>
// CHECK-NEXT: %[[NEXT:.*]] = tfl.add %arg0, %[[ONE]]
// CHECK-NEXT: %[[SUM:.*]] = tfl.add(%arg1, %arg3)
// CHECK-NEXT: %[[CAST:.*]] = "tfl.cast"(%[[SUM]])
// CHECK-NEXT: return %[[NEXT]], %[[CAST]], %arg2, %arg3
// CHECK-NOT: func.func private
func.func private @loop_body() {
  return
}
func.func @captures_become_loop_values(%n: tensor<i32>, %x: tensor<2xf32>) -> tensor<?xf32> {
  %zero = arith.constant dense<0> : tensor<i32>
  %one = arith.constant dense<1> : tensor<i32>
  %0:2 = "tfl.while"(%zero, %x) ({
  ^bb0(%i: tensor<i32>, %sum: tensor<?xf32>):
    %go = tfl.less(%i, %n) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>, %sum: tensor<?xf32>):
    %next = tfl.add %i, %one {fused_activation_function = "NONE"} : tensor<i32>
    %more = tfl.add(%sum, %x) {fused_activation_function = "NONE"} : (tensor<?xf32>, tensor<2xf32>) -> tensor<2xf32>
    "tfl.yield"(%next, %more) : (tensor<i32>, tensor<2xf32>) -> ()
  }) {is_stateless = true} : (tensor<i32>, tensor<2xf32>) -> (tensor<i32>, tensor<?xf32>) loc("loop")
  return %0#1 : tensor<?xf32>
}

// -----

// CHECK-LABEL: func.func @nested_loops(
// CHECK-NEXT: "tfl.while"(%arg0, %arg1)
// CHECK: func.call @outer_body
// CHECK-LABEL: func.func private @inner_body(
// CHECK-NEXT: %[[ONE:.*]] = arith.constant dense<1>
// CHECK-NEXT: tfl.add %arg0, %[[ONE]]
// CHECK-LABEL: func.func private @outer_body(
// CHECK-NEXT: "tfl.while"(%arg0, %arg1)
// CHECK: func.call @inner_body
func.func @nested_loops(%start: tensor<i32>, %n: tensor<i32>) -> tensor<i32> {
  %one = arith.constant dense<1> : tensor<i32>
  %0 = "tfl.while"(%start) ({
  ^bb0(%i: tensor<i32>):
    %go = tfl.less(%i, %n) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>):
    %1 = "tfl.while"(%i) ({
    ^bb0(%j: tensor<i32>):
      %go = tfl.less(%j, %n) : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "tfl.yield"(%go) : (tensor<i1>) -> ()
    }, {
    ^bb0(%j: tensor<i32>):
      %next = tfl.add %j, %one {fused_activation_function = "NONE"} : tensor<i32>
      "tfl.yield"(%next) : (tensor<i32>) -> ()
    }) : (tensor<i32>) -> tensor<i32> loc("inner")
    "tfl.yield"(%1) : (tensor<i32>) -> ()
  }) : (tensor<i32>) -> tensor<i32> loc("outer")
  return %0 : tensor<i32>
}
