// RUN: tflower opt %s --split-input-file --inline=default-pipeline= --verify-diagnostics | filecheck %s

// CHECK-NOT: func.func private @twice
// CHECK-LABEL: func.func @call_in_a_loop_body
// CHECK: "tfl.while"
// CHECK: ^bb0(%[[X:.*]]: tensor<f32>):
// CHECK: tfl.less
// CHECK: ^bb0(%[[X:.*]]: tensor<f32>):
// CHECK-NEXT: %[[ABS:.*]] = "tfl.abs"(%[[X]])
// CHECK-NEXT: %[[SUM:.*]] = tfl.add %[[ABS]], %[[ABS]]
// CHECK-NEXT: "tfl.yield"(%[[SUM]])
func.func private @twice(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tfl.abs"(%x) : (tensor<f32>) -> tensor<f32>
  %1 = tfl.add %0, %0 {fused_activation_function = "NONE"} : tensor<f32>
  return %1 : tensor<f32>
}
func.func @call_in_a_loop_body(%start: tensor<f32>) -> tensor<f32> {
  %limit = arith.constant dense<50.0> : tensor<f32>
  %0 = "tfl.while"(%start) ({
  ^bb0(%x: tensor<f32>):
    %go = tfl.less(%x, %limit) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    "tfl.yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%x: tensor<f32>):
    %next = func.call @twice(%x) : (tensor<f32>) -> tensor<f32>
    "tfl.yield"(%next) : (tensor<f32>) -> ()
  }) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// CHECK-LABEL: func.func private @elsewhere(tensor<f32>) -> tensor<f32>
// CHECK: func.func private @named
// CHECK: func.func private @called_inside
// CHECK-NOT: @unused
// CHECK: func.func @what_cannot_be_inlined_stays
// CHECK-NEXT: call @elsewhere
// CHECK-NEXT: "acme.scope"
// CHECK-NEXT: func.call @called_inside
func.func private @elsewhere(tensor<f32>) -> tensor<f32>
func.func private @named() {
  return
}
func.func private @called_inside() {
  return
}
func.func private @unused() {
  return
}
func.func @what_cannot_be_inlined_stays(%x: tensor<f32>) -> tensor<f32> {
  %0 = call @elsewhere(%x) : (tensor<f32>) -> tensor<f32>
  "acme.scope"() ({
    func.call @called_inside() : () -> ()
  }) {on_exit = #acme.hook<@named>} : () -> ()
  return %0 : tensor<f32>
}

// -----

func.func @recursive() {
  // expected-error@+1 {{'recursive' calls itself}}
  call @recursive() : () -> ()
  return
}

// -----

// CHECK-LABEL: module @outer
// CHECK-NEXT: "builtin.module"
// CHECK-NEXT: func.func @in_a_nested_module
// CHECK-NEXT: %[[A:.*]] = "tf.Neg"(%arg0)
// CHECK-NEXT: %[[B:.*]] = "tf.Neg"(%[[A]])
// CHECK-NEXT: return %[[B]]
// CHECK-NOT: @negate
module @outer {
  module @inner {
    func.func @in_a_nested_module(%x: tensor<f32>) -> tensor<f32> {
      %0 = call @negate(%x) : (tensor<f32>) -> tensor<f32>
      %1 = "tf.PartitionedCall"(%0) {f = @negate} : (tensor<f32>) -> tensor<f32>
      return %1 : tensor<f32>
    }
    func.func private @negate(%x: tensor<f32>) -> tensor<f32> {
      %0 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
      return %0 : tensor<f32>
    }
  }
}
