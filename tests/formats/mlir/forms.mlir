// RUN: tflower opt %s --split-input-file | filecheck %s
// RUN: tflower opt %s --split-input-file --mlir-print-op-generic | filecheck %s --check-prefix GENERIC

// CHECK-LABEL: module @net attributes {tf.versions = {producer = 7 : i32}} {
// CHECK-NEXT: func.func @"odd name"(%arg0: tensor<?x2xf32> {tf.device = "cpu"}, %arg1: tensor<2xf32>) -> (tensor<?x2xf32> {tf.note}, tensor<2xi1>) attributes {tf.entry_function = {inputs = "a,b"}} {
// CHECK-NEXT: %cst = arith.constant dense<[1.500000e+00, -2.000000e+00]> : tensor<2xf32>
// CHECK-NEXT: %0 = tfl.add(%arg0, %cst) <{fused_activation_function = "RELU"
// CHECK-SAME: : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
// CHECK-NEXT: %1 = tfl.div %arg1, %cst {fused_activation_function = "NONE"} : tensor<2xf32>
// CHECK-NEXT: %2 = tfl.less(%1, %arg1) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
// CHECK-NEXT: %3 = call @helper(%2) : (tensor<2xi1>) -> tensor<2xi1>
// CHECK-NEXT: return %0, %3 : tensor<?x2xf32>, tensor<2xi1>
// CHECK: func.func private @helper(%arg0: tensor<2xi1>) -> tensor<2xi1> {
// GENERIC-LABEL: "builtin.module"() <{sym_name = "net"}> ({
// GENERIC-NEXT: "func.func"() <{arg_attrs = [{tf.device = "cpu"}, {}], function_type = (tensor<?x2xf32>, tensor<2xf32>) -> (tensor<?x2xf32>, tensor<2xi1>), res_attrs = [{tf.note}, {}], sym_name = "odd name"}> ({
// GENERIC-NEXT: ^bb0(%arg0: tensor<?x2xf32>, %arg1: tensor<2xf32>):
// GENERIC-NEXT: %0 = "arith.constant"() <{value = dense<
// GENERIC-NEXT: %1 = "tfl.add"(%arg0, %0)
// GENERIC: "func.call"(%3) <{callee = @helper}>
// GENERIC-NEXT: "func.return"(%1, %4)
// GENERIC: }) {tf.versions = {producer = 7 : i32}} : () -> ()
module @net attributes {tf.versions = {producer = 7 : i32}} {
  func.func @"odd name"(%x : tensor<? x 2 x f32> {tf.device = "cpu"}, %y: tensor<2xf32>)
      -> (tensor<?x2xf32> {tf.note}, tensor<2xi1>) attributes {tf.entry_function = {inputs = "a,b"}} {
    %k = arith.constant dense<[1.5, -2.]> : tensor<2xf32>
    %sum = tfl.add(%x, %k) <{fused_activation_function = "RELU"}> : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
    %ratio = tfl.div %y, %k {fused_activation_function = "NONE"} : tensor<2xf32>
    %less = "tfl.less"(%ratio, %y) : (tensor<2xf32>, tensor<2xf32>) -> (tensor<2xi1>)
    %same = func.call @helper(%less) : (tensor<2xi1>) -> tensor<2xi1>
    func.return %sum, %same : tensor<?x2xf32>, tensor<2xi1>
  }
  func.func private @helper(tensor<2xi1>) -> tensor<2xi1> {
  ^bb0(%p: tensor<2xi1>):
    return %p : tensor<2xi1>
  }
}

// -----

// CHECK-LABEL: @scalars_and_tensors
// CHECK-NEXT: %0 = "arith.constant"() <{value = 0 : index}> : () -> index
// CHECK-NEXT: %1 = "tensor.dim"(%arg0, %0) : (tensor<?xf32>, index) -> index
// CHECK-NEXT: %2 = "arith.index_cast"(%1) : (index) -> i32
// CHECK-NEXT: %3 = "arith.cmpi"(%2, %2) <{predicate = 2 : i64}> : (i32, i32) -> i1
// CHECK-NEXT: %4 = "arith.select"(%3, %2, %2) : (i1, i32, i32) -> i32
// CHECK-NEXT: %5 = "tensor.from_elements"(%4, %2) : (i32, i32) -> tensor<2xi32>
// CHECK-NEXT: %6 = "tensor.extract"(%arg0, %0) : (tensor<?xf32>, index) -> f32
// CHECK-NEXT: %7 = "arith.addf"(%6, %6) <{fastmath = #arith.fastmath<fast>}> : (f32, f32) -> f32
// CHECK-NEXT: %8 = "tensor.empty"(%1) : (index) -> tensor<?xf32>
// CHECK-NEXT: %9 = "tensor.cast"(%8) : (tensor<?xf32>) -> tensor<*xf32>
func.func @scalars_and_tensors(%x: tensor<?xf32>) {
  %zero = arith.constant 0 : index
  %size = tensor.dim %x, %zero : tensor<?xf32>
  %n = arith.index_cast %size : index to i32
  %less = arith.cmpi slt, %n, %n : i32
  %chosen = arith.select %less, %n, %n : i32
  %pair = tensor.from_elements %chosen, %n : tensor<2xi32>
  %first = tensor.extract %x[%zero] : tensor<?xf32>
  %twice = arith.addf %first, %first fastmath<fast> : f32
  %empty = tensor.empty(%size) : tensor<?xf32>
  %any = tensor.cast %empty : tensor<?xf32> to tensor<*xf32>
  return
}

// -----

// What the results tell is no attribute in text, and a declared type is printed as it was.
// CHECK-LABEL: @derived
// CHECK-NEXT: %0 = "tf.Cast"(%arg0) <{Truncate = false}> {_note = 1 : i8, device = ""} : (tensor<2xf32>) -> tensor<*xi64>
// CHECK-NEXT: %1:2 = "tf.Unpack"(%0) <{axis = 0 : i64}> : (tensor<*xi64>) -> (tensor<i64>, tensor<*xi64>)
// CHECK-NEXT: return %1#1, %1#0
func.func @derived(%x: tensor<2xf32>) -> (tensor<*xi64>, tensor<i64>) {
  %0 = "tf.Cast"(%x) {device = "", _note = 1 : i8} : (tensor<2xf32>) -> tensor<*xi64>
  %a, %b = "tf.Unpack"(%0) : (tensor<*xi64>) -> (tensor<i64>, tensor<*xi64>)
  return %b, %a : tensor<*xi64>, tensor<i64>
}

// -----

// CHECK: #inner = 3 : i32
// CHECK-NOT: #sizes =
// CHECK-LABEL: @aliases(%arg0: tensor<2x!quant.uniform<u8:f32, 5.0e-01:128>>)
// CHECK-NEXT: {a = [1, 2], b = #acme.box<#inner>}
#sizes = [1, 2]
#inner = 3 : i32
!q = !quant.uniform<u8:f32, 0.5:128>
!pair = tensor<2x!q>
func.func @aliases(%x: !pair) {
  "acme.use"(%x) {a = #sizes, b = #acme.box<#inner>} : (tensor<2x!q>) -> ()
  return
}
