// RUN: tflower opt %s --split-input-file --tf-shape-inference | filecheck %s
// RUN: tflower opt %s --split-input-file --tf-shape-inference=max-iterations=1 | filecheck %s --check-prefix ONCE

// ONCE: @through_calls({{.*}}) -> (tensor<*xf32>, tensor<*xf32>)
// CHECK-LABEL: @through_calls(%arg0: tensor<2x3xf32>, %arg1: tensor<5x3xf32>) -> (tensor<?x3xf32>, tensor<*xf32>)
// CHECK-NEXT: "tf.Exp"(%arg0) : (tensor<2x3xf32>) -> tensor<2x3xf32>
// CHECK: private @all_callers_known(%arg0: tensor<?x3xf32>) -> tensor<?x3xf32>
// CHECK: @others_may_call(%arg0: tensor<*xf32>) -> tensor<*xf32>
func.func @through_calls(%x: tensor<2x3xf32>, %y: tensor<5x3xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %a = "tf.Exp"(%x) : (tensor<2x3xf32>) -> tensor<*xf32>
  %b = "tf.Exp"(%y) : (tensor<5x3xf32>) -> tensor<*xf32>
  %0 = call @all_callers_known(%a) : (tensor<*xf32>) -> tensor<*xf32>
  %1 = call @all_callers_known(%b) : (tensor<*xf32>) -> tensor<*xf32>
  %2 = call @others_may_call(%1) : (tensor<*xf32>) -> tensor<*xf32>
  return %0, %2 : tensor<*xf32>, tensor<*xf32>
}
func.func private @all_callers_known(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tf.Neg"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
func.func @others_may_call(%x: tensor<*xf32>) -> tensor<*xf32> {
  return %x : tensor<*xf32>
}

// -----

// The second value grows, and the third takes its shape one turn later.
// CHECK-LABEL: @through_a_loop
// CHECK-SAME: -> (tensor<?x3xf32>, tensor<?x3xf32>)
// CHECK: ^bb0(%{{.*}}: tensor<i32>, %{{.*}}: tensor<?x3xf32>, %{{.*}}: tensor<?x3xf32>):
// CHECK: ^bb0(%{{.*}}: tensor<i32>, %{{.*}}: tensor<?x3xf32>, %{{.*}}: tensor<?x3xf32>):
func.func @through_a_loop(%x: tensor<2x3xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0:3 = "tf.WhileRegion"(%zero, %x, %x) ({
  ^bb0(%i: tensor<*xi32>, %a: tensor<*xf32>, %b: tensor<*xf32>):
    %go = "tf.LessEqual"(%i, %one) : (tensor<*xi32>, tensor<i32>) -> tensor<i1>
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<*xi32>, %a: tensor<*xf32>, %b: tensor<*xf32>):
    %next = "tf.AddV2"(%i, %one) : (tensor<*xi32>, tensor<i32>) -> tensor<*xi32>
    %grown = "tf.ConcatV2"(%a, %a, %zero) : (tensor<*xf32>, tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
    "tf.Yield"(%next, %grown, %a) : (tensor<*xi32>, tensor<*xf32>, tensor<*xf32>) -> ()
  }) {is_stateless = true} : (tensor<i32>, tensor<2x3xf32>, tensor<2x3xf32>) -> (tensor<*xi32>, tensor<*xf32>, tensor<*xf32>)
  return %0#1, %0#2 : tensor<*xf32>, tensor<*xf32>
}

// -----

// CHECK-LABEL: @through_functional_ops({{.*}}) -> tensor<?xf32>
// CHECK-NEXT: "tf.PartitionedCall"{{.*}} -> tensor<2xf32>
// CHECK-NEXT: "tf.While"{{.*}} -> tensor<2xf32>
// CHECK-NEXT: "tf.If"{{.*}} -> tensor<?xf32>
// CHECK: private @body(%arg0: tensor<2xf32>) -> tensor<2xf32>
!any = tensor<*xf32>
func.func @through_functional_ops(%x: tensor<2xf32>, %c: tensor<i1>) -> !any {
  %0 = "tf.PartitionedCall"(%x) {f = @same} : (tensor<2xf32>) -> !any
  %1 = "tf.While"(%0) {cond = @never, body = @body, is_stateless = true} : (!any) -> !any
  %2 = "tf.If"(%c, %1) {then_branch = @keep, else_branch = @three, is_stateless = true} : (tensor<i1>, !any) -> !any
  return %2 : !any
}
func.func private @same(%x: !any) -> !any {
  return %x : !any
}
func.func private @keep(%x: !any) -> !any {
  return %x : !any
}
func.func private @never(%x: !any) -> tensor<i1> {
  %0 = arith.constant dense<false> : tensor<i1>
  return %0 : tensor<i1>
}
func.func private @body(%x: !any) -> !any {
  %0 = "tf.Neg"(%x) : (!any) -> !any
  return %0 : !any
}
func.func private @three(%x: !any) -> tensor<3xf32> {
  %0 = arith.constant dense<1.0> : tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func.func @result_that_is_a_workspace
// CHECK: :2 = "tfl.fully_connected"
func.func @result_that_is_a_workspace(%x: tensor<4x16x!quant.uniform<u8:f32, 0.5:128>>, %w: tensor<8x16x!quant.uniform<u8:f32, 0.5:128>>) -> (tensor<4x8x!quant.uniform<i16:f32, 0.25>>, tensor<4x16x!quant.uniform<u8:f32, 0.5:128>>) {
  %none = "tfl.no_value"() {value} : () -> none
  %0:2 = "tfl.fully_connected"(%x, %w, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "SHUFFLED4x16INT8"} : (tensor<4x16x!quant.uniform<u8:f32, 0.5:128>>, tensor<8x16x!quant.uniform<u8:f32, 0.5:128>>, none) -> (tensor<4x8x!quant.uniform<i16:f32, 0.25>>, tensor<4x16x!quant.uniform<u8:f32, 0.5:128>>)
  return %0#0, %0#1 : tensor<4x8x!quant.uniform<i16:f32, 0.25>>, tensor<4x16x!quant.uniform<u8:f32, 0.5:128>>
}
