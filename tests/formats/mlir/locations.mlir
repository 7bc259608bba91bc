// RUN: tflower opt %s --mlir-print-debuginfo --tfl-optimize | filecheck %s

// CHECK-NOT: #unused =
// CHECK: #file = loc("model.py":3:4 to :9)
// CHECK-NEXT: #node = loc(fused["Relu:", callsite("dense/Relu"(#file) at unknown)])
// CHECK: tfl.mul {{.*}}"RELU"{{.*}} loc(fused[#node, "dense/Mul"])
// CHECK-NEXT: return {{.*}} loc("{{.*}}locations.mlir":12:3)
#file = loc("model.py":3:4 to :9)
func.func @fused_ops_keep_both(%x: tensor<2xf32> loc("x")) -> tensor<2xf32> {
  %0 = tfl.mul %x, %x {fused_activation_function = "NONE"} : tensor<2xf32> loc("dense/Mul")
  %1 = "tfl.relu"(%0) : (tensor<2xf32>) -> tensor<2xf32> loc(#node)
  return %1 : tensor<2xf32>
} loc(unknown)
#node = loc(fused["Relu:", callsite("dense/Relu"(#file) at unknown)])
#unused = loc("nothing")
