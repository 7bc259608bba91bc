// RUN: tflower opt %s --canonicalize --mlir-print-debuginfo | filecheck %s
// RUN: tflower opt %s --canonicalize --canonicalize --mlir-print-debuginfo | filecheck %s

// CHECK-LABEL: func.func @unchanged_value_is_captured(
// CHECK: %[[LOOP:.*]] = "tfl.while"(%[[ZERO:[a-z_0-9]*]])
// CHECK-NEXT: ^bb0(%[[I:[a-z0-9]*]]: tensor<i32>
// CHECK-NEXT: tfl.less(%[[I]], %arg0)
// CHECK: tfl.add %{{.*}}, %arg1
// CHECK: }) {is_stateless = true} : (tensor<i32>) -> tensor<i32> loc("counting")
// CHECK-NEXT: return %arg0, %[[LOOP]]
func.func @unchanged_value_is_captured(%limit: tensor<i32>, %step: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %zero = arith.constant dense<0> : tensor<i32>
  %one = arith.constant dense<1> : tensor<i32>
  %0:3 = "tfl.while"(%limit, %zero, %step) ({
  ^bb0(%n: tensor<i32>, %i: tensor<i32>, %s: tensor<i32>):
    %go = tfl.less(%i, %n) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%n: tensor<i32>, %i: tensor<i32>, %s: tensor<i32>):
    %far = tfl.add %i, %s {fused_activation_function = "NONE"} : tensor<i32>
    %next = tfl.add %far, %one {fused_activation_function = "NONE"} : tensor<i32>
    "tfl.yield"(%n, %next, %s) : (tensor<i32>, tensor<i32>, tensor<i32>) -> ()
  }) {is_stateless = true} : (tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>) loc("counting")
  return %0#0, %0#1 : tensor<i32>, tensor<i32>
}

// CHECK-LABEL: func.func @result_of_another_type_stays_and_unused_value_goes(
// CHECK: %[[LOOP:.*]]:2 = "tfl.while"(%arg0, %arg2)
// CHECK: %[[NOT:.*]] = "tfl.logical_not"
// CHECK-NEXT: "tfl.yield"(%arg0, %[[NOT]])
// CHECK-NEXT: -> (tensor<?xf32>, tensor<i1>)
// CHECK-NEXT: return %[[LOOP]]#0
func.func @result_of_another_type_stays_and_unused_value_goes(%x: tensor<2xf32>, %y: tensor<f32>, %start: tensor<i1>) -> tensor<?xf32> {
  %0:3 = "tfl.while"(%x, %y, %start) ({
  ^bb0(%a: tensor<?xf32>, %unused: tensor<f32>, %go: tensor<i1>):
    "tfl.yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: tensor<?xf32>, %unused: tensor<f32>, %go: tensor<i1>):
    %other = "tfl.abs"(%y) : (tensor<f32>) -> tensor<f32>
    %stop = "tfl.logical_not"(%go) : (tensor<i1>) -> tensor<i1>
    "tfl.yield"(%a, %other, %stop) : (tensor<?xf32>, tensor<f32>, tensor<i1>) -> ()
  }) : (tensor<2xf32>, tensor<f32>, tensor<i1>) -> (tensor<?xf32>, tensor<f32>, tensor<i1>)
  return %0#0 : tensor<?xf32>
}

// CHECK-LABEL: func.func @swapped_values_stay(
// CHECK-NEXT: %[[LOOP:.*]]:2 = "tfl.while"(%arg0, %arg1)
// CHECK: return %[[LOOP]]#0
func.func @swapped_values_stay(%x: tensor<i1>, %y: tensor<i1>) -> tensor<i1> {
  %0:2 = "tfl.while"(%x, %y) ({
  ^bb0(%a: tensor<i1>, %b: tensor<i1>):
    "tfl.yield"(%a) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: tensor<i1>, %b: tensor<i1>):
    "tfl.yield"(%b, %a) : (tensor<i1>, tensor<i1>) -> ()
  }) : (tensor<i1>, tensor<i1>) -> (tensor<i1>, tensor<i1>)
  return %0#0 : tensor<i1>
}

// CHECK-LABEL: func.func @loop_with_effects_outlives_its_values(
// CHECK-NEXT: "tfl.while"()
// CHECK-NEXT: "acme.poll"(%arg0)
// CHECK: return %arg0
func.func @loop_with_effects_outlives_its_values(%x: tensor<i32>) -> tensor<i32> {
  %0 = "tfl.while"(%x) ({
  ^bb0(%a: tensor<i32>):
    %go = "acme.poll"(%a) : (tensor<i32>) -> tensor<i1>
    "tfl.yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: tensor<i32>):
    "tfl.yield"(%a) : (tensor<i32>) -> ()
  }) : (tensor<i32>) -> tensor<i32>
  return %0 : tensor<i32>
}

// CHECK-LABEL: func.func @folded_constant_stays_in_its_region(
// CHECK-NEXT: "tfl.while"
// CHECK: }, {
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %[[FOUR:.*]] = arith.constant dense<4>
// CHECK-NEXT: tfl.sub %{{.*}}, %[[FOUR]]
func.func @folded_constant_stays_in_its_region(%x: tensor<i32>, %least: tensor<i32>) -> tensor<i32> {
  %two = arith.constant dense<2> : tensor<i32>
  %0 = "tfl.while"(%x) ({
  ^bb0(%i: tensor<i32>):
    %go = tfl.less(%least, %i) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>):
    %four = tfl.mul %two, %two {fused_activation_function = "NONE"} : tensor<i32>
    %next = tfl.sub %i, %four {fused_activation_function = "NONE"} : tensor<i32>
    "tfl.yield"(%next) : (tensor<i32>) -> ()
  }) : (tensor<i32>) -> tensor<i32>
  return %0 : tensor<i32>
}
