// RUN: tflower opt %s --canonicalize | filecheck %s

!m = tensor<2x3xf32>
!s = tensor<f32>
!any = tensor<*xf32>

// CHECK-LABEL: @identity_operands_fold
// CHECK-NEXT: return %arg0, %arg1
func.func @identity_operands_fold(%x: !m, %n: tensor<2xi32>) -> (!m, tensor<2xi32>) {
  %zero = "tf.Const"() {value = dense<0.0> : !m} : () -> !m
  %one = arith.constant dense<1.0> : !m
  %whole = "tf.Const"() {value = dense<1> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.AddV2"(%x, %zero) : (!m, !m) -> !m
  %1 = "tf.AddV2"(%zero, %0) : (!m, !m) -> !m
  %2 = "tf.Sub"(%1, %zero) : (!m, !m) -> !m
  %3 = "tf.Mul"(%2, %one) : (!m, !m) -> !m
  %4 = "tf.Mul"(%one, %3) : (!m, !m) -> !m
  %5 = "tf.RealDiv"(%4, %one) : (!m, !m) -> !m
  %6 = "tf.Div"(%n, %whole) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return %5, %6 : !m, tensor<2xi32>
}

// CHECK-LABEL: @other_operands_stay
// CHECK: "tf.Sub"(%{{.*}}, %arg0)
// CHECK: "tf.Div"(%{{.*}}, %arg0)
// CHECK: "tf.AddV2"(%arg0,
// CHECK: "tf.Mul"(%arg1,
func.func @other_operands_stay(%x: !s, %z: tensor<complex<f32>>) -> (!s, !s, !s, tensor<complex<f32>>) {
  %zero = "tf.Const"() {value = dense<0.0> : !s} : () -> !s
  %negative_zero = "tf.Const"() {value = dense<-0.0> : !s} : () -> !s
  %one = "tf.Const"() {value = dense<1.0> : !s} : () -> !s
  %complex = "tf.Const"() {value = dense<(1.0, 0.0)> : tensor<complex<f32>>} : () -> tensor<complex<f32>>
  %0 = "tf.Sub"(%zero, %x) : (!s, !s) -> !s
  %1 = "tf.Div"(%one, %x) : (!s, !s) -> !s
  %2 = "tf.AddV2"(%x, %negative_zero) : (!s, !s) -> !s
  %3 = "tf.Mul"(%z, %complex) : (tensor<complex<f32>>, tensor<complex<f32>>) -> tensor<complex<f32>>
  return %0, %1, %2, %3 : !s, !s, !s, tensor<complex<f32>>
}

// CHECK-LABEL: @scalar_identity_needs_only_the_same_type
// CHECK: %[[KEPT:.*]] = "tf.AddV2"(%arg0,
// CHECK-NEXT: return %arg0, %arg1, %[[KEPT]]
func.func @scalar_identity_needs_only_the_same_type(%x: tensor<?xf32>, %y: !any) -> (tensor<?xf32>, !any, !any) {
  %zero = "tf.Const"() {value = dense<0.0> : !s} : () -> !s
  %0 = "tf.AddV2"(%x, %zero) : (tensor<?xf32>, !s) -> tensor<?xf32>
  %1 = "tf.AddV2"(%y, %zero) : (!any, !s) -> !any
  %2 = "tf.AddV2"(%x, %zero) : (tensor<?xf32>, !s) -> !any
  return %0, %1, %2 : tensor<?xf32>, !any, !any
}

// CHECK-LABEL: @identity_that_broadcasts_to_the_operand_folds
// CHECK-NEXT: return %arg0
func.func @identity_that_broadcasts_to_the_operand_folds(%x: !m) -> !m {
  %zeros = "tf.Const"() {value = dense<0.0> : tensor<3xf32>} : () -> tensor<3xf32>
  %0 = "tf.AddV2"(%x, %zeros) : (!m, tensor<3xf32>) -> !m
  return %0 : !m
}

// CHECK-LABEL: @identity_that_may_broadcast_the_operand_stays
// CHECK: %[[ZEROS:.*]] = "tf.Const"
// CHECK-NEXT: "tf.AddV2"(%arg0, %[[ZEROS]])
// CHECK-NEXT: "tf.AddV2"(%arg1, %[[ZEROS]])
// CHECK-NEXT: "tf.AddV2"(%arg2, %[[ZEROS]])
func.func @identity_that_may_broadcast_the_operand_stays(%a: tensor<3xf32>, %b: tensor<?x3xf32>, %c: !any) -> (!m, tensor<?x3xf32>, !any) {
  %zeros = "tf.Const"() {value = dense<0.0> : !m} : () -> !m
  %0 = "tf.AddV2"(%a, %zeros) : (tensor<3xf32>, !m) -> !m
  %1 = "tf.AddV2"(%b, %zeros) : (tensor<?x3xf32>, !m) -> tensor<?x3xf32>
  %2 = "tf.AddV2"(%c, %zeros) : (!any, !m) -> !any
  return %0, %1, %2 : !m, tensor<?x3xf32>, !any
}

// CHECK-LABEL: @checks_stay_unless_they_are_proven
// CHECK-NEXT: "tf.Assert"(%arg0, %arg1)
// CHECK-NEXT: "tf.CheckNumerics"(%arg1)
// CHECK-NEXT: %[[ENSURED:.*]] = "tf.EnsureShape"(%arg1)
// CHECK-NEXT: %[[SAME:.*]] = "tf.Identity"(%[[ENSURED]])
// CHECK-NEXT: return %[[SAME]]
func.func @checks_stay_unless_they_are_proven(%c: tensor<i1>, %x: tensor<?x3xf32>) -> !m {
  %true = "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
  "tf.Assert"(%true, %x) : (tensor<i1>, tensor<?x3xf32>) -> ()
  "tf.Assert"(%c, %x) : (tensor<i1>, tensor<?x3xf32>) -> ()
  %0 = "tf.CheckNumerics"(%x) {message = "x"} : (tensor<?x3xf32>) -> tensor<?x3xf32>
  %1 = "tf.EnsureShape"(%x) {shape = #tf_type.shape<?x3>} : (tensor<?x3xf32>) -> tensor<?x3xf32>
  %2 = "tf.EnsureShape"(%1) {shape = #tf_type.shape<2x3>} : (tensor<?x3xf32>) -> !m
  %3 = "tf.Identity"(%2) : (!m) -> !m
  return %3 : !m
}

!cube = tensor<2x2x2xf32>
!order = tensor<3xi32>

// CHECK-LABEL: @only_inverse_transposes_cancel
// CHECK: %[[ONCE:.*]] = "tf.Transpose"(%arg0,
// CHECK-NEXT: %[[TWICE:.*]] = "tf.Transpose"(%[[ONCE]],
// CHECK-NEXT: return %arg0, %[[TWICE]]
func.func @only_inverse_transposes_cancel(%x: !cube) -> (!cube, !cube) {
  %p = "tf.Const"() {value = dense<[1, 2, 0]> : !order} : () -> !order
  %q = "tf.Const"() {value = dense<[2, 0, 1]> : tensor<3xi64>} : () -> tensor<3xi64>
  %0 = "tf.Transpose"(%x, %p) : (!cube, !order) -> !cube
  %1:2 = "tf.IdentityN"(%x, %0) : (!cube, !cube) -> (!cube, !cube)
  %2 = "tf.Identity"(%1#1) : (!cube) -> !cube
  %3 = "tf.Transpose"(%2, %q) : (!cube, tensor<3xi64>) -> !cube
  %4 = "tf.Transpose"(%0, %p) : (!cube, !order) -> !cube
  return %3, %4 : !cube, !cube
}

// CHECK-LABEL: @entries_out_of_range_cancel_nothing
// CHECK: %[[FIRST:.*]] = "tf.Transpose"(%arg0,
// CHECK-NEXT: "tf.Transpose"(%[[FIRST]],
func.func @entries_out_of_range_cancel_nothing(%x: !any) -> !any {
  %p = "tf.Const"() {value = dense<[4, 2, 0]> : !order} : () -> !order
  %q = "tf.Const"() {value = dense<[2, 0, 1]> : !order} : () -> !order
  %0 = "tf.Transpose"(%x, %p) : (!any, !order) -> !any
  %1 = "tf.Transpose"(%0, %q) : (!any, !order) -> !any
  return %1 : !any
}

func.func private @negate(%x: !s) -> !s {
  %0 = "tf.Neg"(%x) : (!s) -> !s
  return %0 : !s
}
func.func private @square(%x: !s) -> !s {
  %0 = "tf.Square"(%x) : (!s) -> !s
  return %0 : !s
}
func.func private @is_negative(%x: !s) -> tensor<i1> {
  %zero = "tf.Const"() {value = dense<0.0> : !s} : () -> !s
  %0 = "tf.Less"(%x, %zero) : (!s, !s) -> tensor<i1>
  return %0 : tensor<i1>
}

// CHECK-LABEL: @output_shapes_are_stripped
// CHECK-NOT: output_shapes
// CHECK: %[[IF:.*]] = "tf.If"(%arg0, %arg2) <{{.*}}> {device = "d", note = 1
// CHECK-NOT: output_shapes
// CHECK: %[[WHILE:.*]] = "tf.While"(%[[IF]])
// CHECK-NOT: output_shapes
// CHECK: %[[CASE:.*]] = "tf.Case"(%arg1, %[[WHILE]])
// CHECK-NOT: output_shapes
// CHECK: "tf.IfRegion"(%arg0)
// CHECK-NEXT: "tf.Yield"(%[[CASE]])
// CHECK-NOT: output_shapes
// CHECK: return
func.func @output_shapes_are_stripped(%c: tensor<i1>, %i: tensor<i32>, %x: !s) -> !s {
  %0 = "tf.If"(%c, %x) {then_branch = @negate, else_branch = @square, output_shapes = [#tf_type.shape<>], device = "d", note = 1} : (tensor<i1>, !s) -> !s
  %1 = "tf.While"(%0) {cond = @is_negative, body = @square, output_shapes = [#tf_type.shape<>]} : (!s) -> !s
  %2 = "tf.Case"(%i, %1) {branches = [@negate, @square], output_shapes = []} : (tensor<i32>, !s) -> !s
  %3 = "tf.IfRegion"(%c) ({
    "tf.Yield"(%2) : (!s) -> ()
  }, {
    "tf.Yield"(%x) : (!s) -> ()
  }) {output_shapes = []} : (tensor<i1>) -> !s
  return %3 : !s
}

// CHECK-LABEL: @a_known_branch_is_called_with_the_inherited_attributes
// CHECK-NEXT: %[[A:.*]] = "tf.PartitionedCall"(%arg0) <{{.*}}f = @square}> {_mark = "m", device = "d"} :
// CHECK-NEXT: %[[B:.*]] = "tf.StatefulPartitionedCall"(%[[A]]) <{{.*}}f = @negate}> :
// CHECK-NEXT: return %[[A]], %[[B]]
func.func @a_known_branch_is_called_with_the_inherited_attributes(%x: !s) -> (!s, !s) {
  %false = "tf.Const"() {value = dense<false> : tensor<i1>} : () -> tensor<i1>
  %nine = "tf.Const"() {value = dense<9> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.If"(%false, %x) {then_branch = @negate, else_branch = @square, is_stateless = true, device = "d", _mark = "m", note = 1} : (tensor<i1>, !s) -> !s
  %1 = "tf.Case"(%nine, %0) {branches = [@square, @negate]} : (tensor<i32>, !s) -> !s
  return %0, %1 : !s, !s
}

// CHECK-LABEL: @a_loop_does_not_carry_what_only_passes_through_identities
// CHECK-NEXT: %[[LOOP:.*]] = "tf.WhileRegion"(%arg0)
// CHECK: "tf.Yield"(%{{[^,]*}}) : (tensor<i1>)
// CHECK: is_stateless = true
// CHECK-NEXT: return %[[LOOP]], %arg1
func.func @a_loop_does_not_carry_what_only_passes_through_identities(%x: !s, %y: !s) -> (!s, !s) {
  %0:2 = "tf.WhileRegion"(%x, %y) ({
  ^bb0(%a: !s, %b: !s):
    %go = "tf.Less"(%a, %b) : (!s, !s) -> tensor<i1>
    "tf.Yield"(%go, %a, %b) : (tensor<i1>, !s, !s) -> ()
  }, {
  ^bb0(%a: !s, %b: !s):
    %next = "tf.Exp"(%a) : (!s) -> !s
    %same = "tf.Identity"(%b) : (!s) -> !s
    "tf.Yield"(%next, %same) : (!s, !s) -> ()
  }) {is_stateless = true} : (!s, !s) -> (!s, !s)
  return %0#0, %0#1 : !s, !s
}

// CHECK-LABEL: @negations_are_absorbed
// CHECK-NEXT: %[[A:.*]] = "tf.Sub"(%arg1, %arg0) {device = "d"}
// CHECK-NEXT: %[[B:.*]] = "tf.AddV2"(%arg1, %arg0)
// CHECK-NEXT: return %[[A]], %[[B]], %arg0
func.func @negations_are_absorbed(%x: !m, %y: !m) -> (!m, !m, !m) {
  %0 = "tf.Neg"(%x) : (!m) -> !m
  %1 = "tf.Add"(%0, %y) {device = "d"} : (!m, !m) -> !m
  %2 = "tf.Sub"(%y, %0) : (!m, !m) -> !m
  %3 = "tf.Neg"(%0) : (!m) -> !m
  return %1, %2, %3 : !m, !m, !m
}

// CHECK-LABEL: @pairs_become_one_op
// CHECK-NEXT: %[[A:.*]] = "tf.SquaredDifference"(%arg0, %arg1)
// CHECK-NEXT: %[[B:.*]] = "tf.LogSoftmax"(%arg0)
// CHECK-NEXT: %[[C:.*]] = "tf.Floor"(%arg0)
// CHECK-NEXT: %[[D:.*]] = "tf.Abs"(%[[C]])
// CHECK-NEXT: return %[[A]], %[[B]], %[[D]]
func.func @pairs_become_one_op(%x: !m, %y: !m) -> (!m, !m, !m) {
  %0 = "tf.Sub"(%x, %y) : (!m, !m) -> !m
  %1 = "tf.Square"(%0) : (!m) -> !m
  %2 = "tf.Softmax"(%x) : (!m) -> !m
  %3 = "tf.Log"(%2) : (!m) -> !m
  %4 = "tf.Floor"(%x) : (!m) -> !m
  %5 = "tf.Floor"(%4) : (!m) -> !m
  %6 = "tf.Abs"(%5) : (!m) -> !m
  %7 = "tf.AddN"(%6) : (!m) -> !m
  return %1, %3, %7 : !m, !m, !m
}

// CHECK-LABEL: @an_ordering_is_inverted_only_without_nan
// CHECK-NEXT: "tf.GreaterEqual"(%arg0, %arg1)
// CHECK-NEXT: "tf.Less"(%arg2, %arg2)
// CHECK-NEXT: "tf.LogicalNot"
func.func @an_ordering_is_inverted_only_without_nan(%a: tensor<9xi32>, %b: tensor<9xi32>, %x: !s) -> (tensor<9xi1>, tensor<i1>) {
  %0 = "tf.Less"(%a, %b) : (tensor<9xi32>, tensor<9xi32>) -> tensor<9xi1>
  %1 = "tf.LogicalNot"(%0) : (tensor<9xi1>) -> tensor<9xi1>
  %2 = "tf.Less"(%x, %x) : (!s, !s) -> tensor<i1>
  %3 = "tf.LogicalNot"(%2) : (tensor<i1>) -> tensor<i1>
  return %1, %3 : tensor<9xi1>, tensor<i1>
}

// CHECK-LABEL: @products_take_their_plainest_op
// CHECK-NEXT: "tf.MatMul"(%arg0, %arg0) <{transpose_a = false, transpose_b = true}>
// CHECK-NEXT: "tf.BatchMatMulV2"(%arg1, %arg1)
func.func @products_take_their_plainest_op(%x: !m, %y: !cube) -> (!any, !cube) {
  %0 = "tf.BatchMatMulV2"(%x, %x) {adj_y = true} : (!m, !m) -> !any
  %1 = "tf.BatchMatMul"(%y, %y) : (!cube, !cube) -> !cube
  return %0, %1 : !any, !cube
}

// CHECK-LABEL: @strings_keep_the_old_addition
// CHECK-NEXT: "tf.Add"(
func.func @strings_keep_the_old_addition(%x: tensor<!tf_type.string>) -> tensor<!tf_type.string> {
  %0 = "tf.Add"(%x, %x) : (tensor<!tf_type.string>, tensor<!tf_type.string>) -> tensor<!tf_type.string>
  return %0 : tensor<!tf_type.string>
}

// CHECK-LABEL: @a_pack_of_one_is_a_reshape_if_its_shape_is_static
// CHECK: "tf.Reshape"(%arg0, {{.*}} -> tensor<2x1x3xf32>
// CHECK-NEXT: "tf.Pack"(%arg1)
func.func @a_pack_of_one_is_a_reshape_if_its_shape_is_static(%x: !m, %y: !any) -> (tensor<2x1x3xf32>, !any) {
  %0 = "tf.Pack"(%x) {axis = 1} : (!m) -> tensor<2x1x3xf32>
  %1 = "tf.Pack"(%y) : (!any) -> !any
  return %0, %1 : tensor<2x1x3xf32>, !any
}
