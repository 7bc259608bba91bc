// RUN: tflower opt %s --inline --canonicalize --cse --tf-shape-inference --tfl-prepare-tf --tfl-legalize-tf --tfl-optimize --tfl-runtime-verify | filecheck %s

// They may have effects, so none is merged or removed; the known ops around them are rewritten.
// CHECK-LABEL: @untouched
// CHECK-NEXT: %[[A:.*]] = "tfl.tanh"(%arg0)
// CHECK-NEXT: %[[B:.*]] = "acme.warp"(%[[A]]) <{order = array<i32: 1, 0>}> {flag, map = affine_map<(d0) -> (d0 + 1)>, rate = 5.000000e-01 : f16} : (tensor<2xf32>) -> !acme.token<"a>b", 3>
// CHECK-NEXT: "acme.warp"(%[[A]])
// CHECK-NEXT: "tf.NotAnOp"(%[[B]]) {shapes = [#tf_type.shape<2x?>, #tf_type.shape<*>, #tf_type.shape<>]}
// CHECK-NEXT: "acme.scope"() ({
// CHECK-NEXT: ^bb0(%[[I:.*]]: memref<4xf32, 1>):
// CHECK-NEXT: "acme.end"(%[[I]])
// CHECK-NEXT: }, {
// CHECK-NEXT: }) : () -> ()
// CHECK-NEXT: return
func.func @untouched(%x: tensor<2xf32>) {
  %0 = "tf.Tanh"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "acme.warp"(%0) <{order = array<i32: 1, 0>}> {rate = 0.5 : f16, flag, map = affine_map<(d0) -> (d0 + 1)>} : (tensor<2xf32>) -> !acme.token<"a>b", 3>
  %2 = "acme.warp"(%0) <{order = array<i32: 1, 0>}> {rate = 0.5 : f16, flag, map = affine_map<(d0) -> (d0 + 1)>} : (tensor<2xf32>) -> !acme.token<"a>b", 3>
  "tf.NotAnOp"(%1) {shapes = [#tf_type.shape<2x?>, #tf_type.shape<*>, #tf_type.shape<>]} : (!acme.token<"a>b", 3>) -> ()
  "acme.scope"() ({
  ^entry(%buffer: memref<4xf32, 1>):
    "acme.end"(%buffer) : (memref<4xf32, 1>) -> ()
  }, {}) : () -> ()
  return
}

// CHECK-LABEL: @elided_constants_are_not_taken_for_equal
// CHECK-NEXT: %[[A:.*]] = "arith.constant"() <{value = dense_resource<__elided__> : tensor<3xf32>}>
// CHECK-NEXT: %[[B:.*]] = "arith.constant"() <{value = dense_resource<__elided__> : tensor<3xf32>}>
// CHECK-NEXT: tfl.sub %[[A]], %[[B]]
func.func @elided_constants_are_not_taken_for_equal() -> tensor<3xf32> {
  %a = arith.constant dense_resource<__elided__> : tensor<3xf32>
  %b = arith.constant dense_resource<__elided__> : tensor<3xf32>
  %unused = arith.constant dense_resource<__elided__> : tensor<3xf32>
  %0 = tfl.sub %a, %b {fused_activation_function = "NONE"} : tensor<3xf32>
  return %0 : tensor<3xf32>
}
