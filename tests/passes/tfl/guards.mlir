// RUN: tflower opt %s --canonicalize --cse --loop-invariant-code-motion | filecheck %s

!fine = tensor<2x!quant.uniform<i16:f32, 0.5>>
!coarse = tensor<2x!quant.uniform<i16:f32, 1.0>>
!bool = tensor<i1>

// CHECK-LABEL: @a_value_that_only_the_condition_uses_stays
// CHECK: "tfl.while"(%arg0, %arg1)
func.func @a_value_that_only_the_condition_uses_stays(%start: !bool, %x: tensor<f32>) -> tensor<f32> {
  %0:2 = "tfl.while"(%start, %x) ({
  ^bb0(%go: !bool, %a: tensor<f32>):
    "tfl.yield"(%go) : (!bool) -> ()
  }, {
  ^bb0(%go: !bool, %a: tensor<f32>):
    %stop = arith.constant dense<false> : !bool
    %next = "tfl.neg"(%a) : (tensor<f32>) -> tensor<f32>
    "tfl.yield"(%stop, %next) : (!bool, tensor<f32>) -> ()
  }) : (!bool, tensor<f32>) -> (!bool, tensor<f32>)
  return %0#1 : tensor<f32>
}

// CHECK-LABEL: @a_loop_value_of_another_scale_is_not_captured
// CHECK: "tfl.while"(%arg0)
// CHECK: "tfl.dequantize"(%arg{{[1-9]}})
func.func @a_loop_value_of_another_scale_is_not_captured(%q: !coarse) {
  %0 = "tfl.while"(%q) ({
  ^bb0(%a: !fine):
    %real = "tfl.dequantize"(%a) : (!fine) -> tensor<2xf32>
    %go = "acme.decide"(%real) : (tensor<2xf32>) -> !bool
    "tfl.yield"(%go) : (!bool) -> ()
  }, {
  ^bb0(%a: !fine):
    "tfl.yield"(%a) : (!fine) -> ()
  }) : (!coarse) -> !coarse
  return
}

// CHECK-LABEL: @copies_that_change_the_scale_stay
// CHECK-DAG: "tfl.slice"
// CHECK-DAG: "tfl.pad"
// CHECK-DAG: "tfl.pack"
func.func @copies_that_change_the_scale_stay(%q: !fine) -> (!coarse, !coarse, !coarse) {
  %zero = arith.constant dense<0> : tensor<1xi32>
  %two = arith.constant dense<2> : tensor<1xi32>
  %none = arith.constant dense<0> : tensor<1x2xi32>
  %0 = "tfl.slice"(%q, %zero, %two) : (!fine, tensor<1xi32>, tensor<1xi32>) -> !coarse
  %1 = "tfl.pad"(%q, %none) : (!fine, tensor<1x2xi32>) -> !coarse
  %parts:2 = "tfl.unpack"(%q) {axis = 0 : i32, num = 2 : i32} : (!fine) -> (tensor<!quant.uniform<i16:f32, 0.5>>, tensor<!quant.uniform<i16:f32, 0.5>>)
  %2 = "tfl.pack"(%parts#0, %parts#1) {axis = 0 : i32, values_count = 2 : i32} : (tensor<!quant.uniform<i16:f32, 0.5>>, tensor<!quant.uniform<i16:f32, 0.5>>) -> !coarse
  return %0, %1, %2 : !coarse, !coarse, !coarse
}

// CHECK-LABEL: @bounds_of_which_one_is_too_large_stay_wide
// CHECK: "tfl.slice"{{.*}}tensor<2xi64>, tensor<2xi64>
func.func @bounds_of_which_one_is_too_large_stay_wide(%x: tensor<?x?xf32>) -> tensor<1x1xf32> {
  %begin = arith.constant dense<[0, 4294967296]> : tensor<2xi64>
  %size = arith.constant dense<1> : tensor<2xi64>
  %0 = "tfl.slice"(%x, %begin, %size) : (tensor<?x?xf32>, tensor<2xi64>, tensor<2xi64>) -> tensor<1x1xf32>
  return %0 : tensor<1x1xf32>
}

// CHECK-LABEL: @a_range_that_steps_up_to_a_lower_limit_stays
// CHECK: "tfl.range"
func.func @a_range_that_steps_up_to_a_lower_limit_stays() -> tensor<?xi32> {
  %one = arith.constant dense<1> : tensor<i32>
  %five = arith.constant dense<5> : tensor<i32>
  %0 = "tfl.range"(%five, %one, %one) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: @large_splats_fold
// CHECK-NEXT: arith.constant dense<3.000000e+00> : tensor<2000x2000xf32>
func.func @large_splats_fold() -> tensor<2000x2000xf32> {
  %a = arith.constant dense<1.0> : tensor<2000x1xf32>
  %b = arith.constant dense<2.0> : tensor<1x2000xf32>
  %0 = tfl.add(%a, %b) {fused_activation_function = "NONE"} : (tensor<2000x1xf32>, tensor<1x2000xf32>) -> tensor<2000x2000xf32>
  return %0 : tensor<2000x2000xf32>
}

// CHECK-LABEL: @a_large_division_by_zero_stays
// CHECK: tfl.div
func.func @a_large_division_by_zero_stays() -> tensor<20000xi32> {
  %zero = arith.constant dense<0> : tensor<i32>
  %one = arith.constant dense<1> : tensor<i32>
  %count = arith.constant dense<20000> : tensor<i32>
  %all = "tfl.range"(%zero, %count, %one) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<20000xi32>
  %0 = tfl.div %all, %all {fused_activation_function = "NONE"} : tensor<20000xi32>
  return %0 : tensor<20000xi32>
}

// CHECK-LABEL: @comparing_with_nan_is_left_to_the_runtime
// CHECK: "tfl.arg_max"
// CHECK: "tfl.reduce_max"
// CHECK: "tfl.minimum"
func.func @comparing_with_nan_is_left_to_the_runtime() -> (tensor<i32>, tensor<f32>, tensor<2xf32>) {
  %x = arith.constant dense<[1.0, 0x7FC00000]> : tensor<2xf32>
  %y = arith.constant dense<0.0> : tensor<2xf32>
  %axis = arith.constant dense<0> : tensor<i32>
  %0 = "tfl.arg_max"(%x, %axis) : (tensor<2xf32>, tensor<i32>) -> tensor<i32>
  %1 = "tfl.reduce_max"(%x, %axis) {keep_dims = false} : (tensor<2xf32>, tensor<i32>) -> tensor<f32>
  %2 = "tfl.minimum"(%x, %y) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0, %1, %2 : tensor<i32>, tensor<f32>, tensor<2xf32>
}

// CHECK-LABEL: @the_largest_of_false_is_false
// CHECK-NEXT: arith.constant dense<false>
func.func @the_largest_of_false_is_false() -> !bool {
  %x = arith.constant dense<false> : tensor<2xi1>
  %axis = arith.constant dense<0> : tensor<i32>
  %0 = "tfl.reduce_max"(%x, %axis) {keep_dims = false} : (tensor<2xi1>, tensor<i32>) -> !bool
  return %0 : !bool
}
