// RUN: tflower opt %s --tfl-schedule | filecheck %s

!few = tensor<4xf32>
!many = tensor<256xf32>
!handle = tensor<!tf_type.resource>

// In each function, it would save memory to finish the first wide tensor before making the second.
// CHECK-LABEL: @pure_ops_move
// CHECK: tfl.tile
// CHECK-NEXT: tfl.gather
// CHECK-NEXT: tfl.tile
// CHECK-NEXT: tfl.gather
func.func @pure_ops_move(%x: !few, %y: !few) -> (!few, !few) {
  %times = arith.constant dense<64> : tensor<1xi32>
  %places = arith.constant dense<1> : tensor<4xi32>
  %0 = "tfl.tile"(%x, %times) : (!few, tensor<1xi32>) -> !many
  %1 = "tfl.tile"(%y, %times) : (!few, tensor<1xi32>) -> !many
  %2 = "tfl.gather"(%0, %places) {axis = 0 : i32} : (!many, tensor<4xi32>) -> !few
  %3 = "tfl.gather"(%1, %places) {axis = 0 : i32} : (!many, tensor<4xi32>) -> !few
  return %2, %3 : !few, !few
}

// CHECK-LABEL: @ops_with_effects_keep_their_order
// CHECK: tfl.random_uniform
// CHECK-NEXT: tfl.random_standard_normal
// CHECK-NEXT: acme.first
// CHECK-NEXT: acme.second
func.func @ops_with_effects_keep_their_order() -> (!few, !few) {
  %shape = arith.constant dense<256> : tensor<1xi32>
  %0 = "tfl.random_uniform"(%shape) : (tensor<1xi32>) -> !many
  %1 = "tfl.random_standard_normal"(%shape) : (tensor<1xi32>) -> !many
  %2 = "acme.first"(%0) : (!many) -> !few
  %3 = "acme.second"(%1) : (!many) -> !few
  return %2, %3 : !few, !few
}

// CHECK-LABEL: @a_variable_tensor_is_read_where_it_was
// CHECK: tfl.tile
// CHECK-NEXT: acme.update
func.func @a_variable_tensor_is_read_where_it_was() -> (!many, !few) {
  %times = arith.constant dense<64> : tensor<1xi32>
  %places = arith.constant dense<1> : tensor<4xi32>
  %state = "tfl.variable"() {id = 0 : i32} : () -> !few
  %0 = "tfl.tile"(%state, %times) : (!few, tensor<1xi32>) -> !many
  %1 = "acme.update"(%state) : (!few) -> !many
  %2 = "tfl.gather"(%1, %places) {axis = 0 : i32} : (!many, tensor<4xi32>) -> !few
  return %0, %2 : !many, !few
}

// CHECK-LABEL: @the_user_of_a_read_stays_before_the_write
// CHECK: tfl.tile
// CHECK: tfl.assign_variable
func.func @the_user_of_a_read_stays_before_the_write(%x: !many) -> !many {
  %times = arith.constant dense<64> : tensor<1xi32>
  %places = arith.constant dense<1> : tensor<4xi32>
  %handle = "tfl.var_handle"() {shared_name = "v"} : () -> !handle
  %0 = "tfl.read_variable"(%handle) : (!handle) -> !few
  %1 = "tfl.tile"(%0, %times) : (!few, tensor<1xi32>) -> !many
  %2 = "tfl.gather"(%x, %places) {axis = 0 : i32} : (!many, tensor<4xi32>) -> !few
  "tfl.assign_variable"(%handle, %2) : (!handle, !few) -> ()
  return %1 : !many
}

// The first branch is ordered. The second takes a tensor of dynamic size, so it may hold a guard.
// CHECK-LABEL: @branches
// CHECK: tfl.tile
// CHECK-NEXT: tfl.gather
// CHECK: tfl.yield
// CHECK: tfl.tile
// CHECK-NEXT: tfl.tile
func.func @branches(%flag: tensor<i1>, %x: !few, %y: tensor<?xf32>) -> (!few, !few) {
  %times = arith.constant dense<64> : tensor<1xi32>
  %places = arith.constant dense<1> : tensor<4xi32>
  %r:2 = "tfl.if"(%flag) ({
    %0 = "tfl.tile"(%x, %times) : (!few, tensor<1xi32>) -> !many
    %1 = "tfl.tile"(%x, %times) : (!few, tensor<1xi32>) -> !many
    %2 = "tfl.gather"(%0, %places) {axis = 0 : i32} : (!many, tensor<4xi32>) -> !few
    %3 = "tfl.gather"(%1, %places) {axis = 0 : i32} : (!many, tensor<4xi32>) -> !few
    "tfl.yield"(%2, %3) : (!few, !few) -> ()
  }, {
    %0 = "tfl.tile"(%x, %times) : (!few, tensor<1xi32>) -> !many
    %1 = "tfl.tile"(%y, %times) : (tensor<?xf32>, tensor<1xi32>) -> tensor<?xf32>
    %2 = "tfl.gather"(%0, %places) {axis = 0 : i32} : (!many, tensor<4xi32>) -> !few
    %3 = "tfl.gather"(%1, %places) {axis = 0 : i32} : (tensor<?xf32>, tensor<4xi32>) -> !few
    "tfl.yield"(%2, %3) : (!few, !few) -> ()
  }) : (tensor<i1>) -> (!few, !few)
  return %r#0, %r#1 : !few, !few
}
