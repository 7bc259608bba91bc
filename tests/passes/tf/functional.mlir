// RUN: tflower opt %s --tf-functional-control-flow-to-regions | filecheck %s

func.func private @small(%x: tensor<*xf32>, %n: tensor<i32>) -> tensor<i1> {
  %three = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Less"(%n, %three) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %0 : tensor<i1>
}
func.func private @grow(%x: tensor<?xf32>, %n: tensor<i32>) -> (tensor<?xf32>, tensor<i32>) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.ConcatV2"(%x, %x, %zero) : (tensor<?xf32>, tensor<?xf32>, tensor<i32>) -> tensor<?xf32>
  %1 = "tf.AddV2"(%n, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %0, %1 : tensor<?xf32>, tensor<i32>
}
func.func private @negate(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
func.func private @square(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tf.Square"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
func.func private @log(tensor<2xf32>)

// CHECK-LABEL: func.func @loop_whose_value_grows
// CHECK: %[[LOOP:.*]]:2 = "tf.WhileRegion"(%arg0, %arg1)
// CHECK-NEXT: ^bb0(%[[X:.*]]: tensor<?xf32>, %[[N:.*]]: tensor<i32>):
// CHECK-NEXT: %[[GO:.*]] = {{.*}}call @small(%[[X]], %[[N]])
// CHECK-NEXT: "tf.Yield"(%[[GO]])
// CHECK: ^bb0(%[[X:.*]]: tensor<?xf32>, %[[N:.*]]: tensor<i32>):
// CHECK-NEXT: %[[NEXT:.*]]:2 = {{.*}}call @grow(%[[X]], %[[N]])
// CHECK-NEXT: "tf.Yield"(%[[NEXT]]#0, %[[NEXT]]#1)
// CHECK-NEXT: device = "here", is_stateless = true
// CHECK-NEXT: return %[[LOOP]]#0
func.func @loop_whose_value_grows(%x: tensor<2xf32>, %n: tensor<i32>) -> tensor<?xf32> {
  %0:2 = "tf.While"(%x, %n) {cond = @small, body = @grow, is_stateless = true, device = "here"} : (tensor<2xf32>, tensor<i32>) -> (tensor<?xf32>, tensor<i32>)
  return %0#0 : tensor<?xf32>
}

// CHECK-LABEL: func.func @branch
// CHECK-NEXT: %[[IF:.*]] = "tf.IfRegion"(%arg0)
// CHECK-NEXT: %[[THEN:.*]] = {{.*}}call @negate(%arg1)
// CHECK-NEXT: "tf.Yield"(%[[THEN]])
// CHECK: %[[ELSE:.*]] = {{.*}}call @square(%arg1)
// CHECK-NEXT: "tf.Yield"(%[[ELSE]])
// CHECK: return %[[IF]]
func.func @branch(%c: tensor<i1>, %x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "tf.If"(%c, %x) {then_branch = @negate, else_branch = @square, is_stateless = true} : (tensor<i1>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @calls
// CHECK-NEXT: %[[A:.*]] = {{.*}}call @negate(%arg0)
// CHECK-NEXT: %[[B:.*]] = {{.*}}call @square(%[[A]])
// CHECK-NEXT: return %[[B]]
func.func @calls(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "tf.PartitionedCall"(%x) {f = @negate} : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "tf.StatefulPartitionedCall"(%0) {f = @square} : (tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: func.func @call_without_results
// CHECK-NEXT: call @log(%arg0)
func.func @call_without_results(%x: tensor<2xf32>) {
  "tf.StatefulPartitionedCall"(%x) {f = @log} : (tensor<2xf32>) -> ()
  return
}

// CHECK-LABEL: func.func @reference_is_no_operand_for_a_plain_call
// CHECK-NEXT: "tf.PartitionedCall"(%arg0)
func.func @reference_is_no_operand_for_a_plain_call(%x: tensor<2x!tf_type.f32ref>) -> tensor<2xf32> {
  %0 = "tf.PartitionedCall"(%x) {f = @negate} : (tensor<2x!tf_type.f32ref>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
