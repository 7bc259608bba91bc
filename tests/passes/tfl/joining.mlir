// RUN: tflower opt %s --canonicalize | filecheck %s
// RUN: tflower opt %s --canonicalize --canonicalize | filecheck %s

// CHECK-LABEL: func.func @constants_join_on_a_negative_axis(
// CHECK-NEXT: %[[C:.*]] = arith.constant dense<{{\[}}[1, 7, 7], [2, 7, 7]]> : tensor<2x3xi32>
// CHECK-NEXT: return %[[C]]
func.func @constants_join_on_a_negative_axis() -> tensor<2x3xi32> {
  %c0 = arith.constant dense<[[1], [2]]> : tensor<2x1xi32>
  %c1 = arith.constant dense<7> : tensor<2x2xi32>
  %0 = "tfl.concatenation"(%c0, %c1) {axis = -1 : i32, fused_activation_function = "NONE"} : (tensor<2x1xi32>, tensor<2x2xi32>) -> tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}

// LiteRT's kernel applies none, and XNNPACK's might.
// CHECK-LABEL: func.func @constants_with_an_activation_stay_apart(
// CHECK: %[[R:.*]] = "tfl.concatenation"
// CHECK-NEXT: return %[[R]]
func.func @constants_with_an_activation_stay_apart() -> tensor<2xf32> {
  %c0 = arith.constant dense<-1.0> : tensor<1xf32>
  %c1 = arith.constant dense<2.0> : tensor<1xf32>
  %0 = "tfl.concatenation"(%c0, %c1) {axis = 0 : i32, fused_activation_function = "RELU"} : (tensor<1xf32>, tensor<1xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @empty_parts_go(
// CHECK-NEXT: %[[R:.*]] = "tfl.concatenation"(%arg0, %arg2) <{axis = -1 : i32, fused_activation_function = "RELU"}> {{.*}} -> tensor<?x3xf32>
// CHECK-NEXT: return %[[R]]
func.func @empty_parts_go(%arg0: tensor<2x1xf32>, %arg1: tensor<2x0xf32>, %arg2: tensor<2x2xf32>) -> tensor<?x3xf32> {
  %0 = "tfl.concatenation"(%arg0, %arg1, %arg2) {axis = -1 : i32, fused_activation_function = "RELU"} : (tensor<2x1xf32>, tensor<2x0xf32>, tensor<2x2xf32>) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// CHECK-LABEL: func.func @the_last_part_is_the_result(
// CHECK-NEXT: return %arg0
func.func @the_last_part_is_the_result(%arg0: tensor<2xf32>, %arg1: tensor<0xf32>) -> tensor<2xf32> {
  %0 = "tfl.concatenation"(%arg0, %arg1) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<2xf32>, tensor<0xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @the_last_part_keeps_its_activation(
// CHECK-NEXT: "tfl.concatenation"(%arg0) {{.*}}"RELU"
func.func @the_last_part_keeps_its_activation(%arg0: tensor<2xf32>, %arg1: tensor<0xf32>) -> tensor<2xf32> {
  %0 = "tfl.concatenation"(%arg0, %arg1) {axis = 0 : i32, fused_activation_function = "RELU"} : (tensor<2xf32>, tensor<0xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @the_last_part_keeps_its_rescaling(
// CHECK-NEXT: "tfl.concatenation"(%arg0) {{.*}} -> tensor<2x!quant.uniform<i8:f32, 2.5
func.func @the_last_part_keeps_its_rescaling(%arg0: tensor<2x!quant.uniform<i8:f32, 0.5>>, %arg1: tensor<0x!quant.uniform<i8:f32, 0.5>>) -> tensor<2x!quant.uniform<i8:f32, 0.25>> {
  %0 = "tfl.concatenation"(%arg0, %arg1) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<2x!quant.uniform<i8:f32, 0.5>>, tensor<0x!quant.uniform<i8:f32, 0.5>>) -> tensor<2x!quant.uniform<i8:f32, 0.25>>
  return %0 : tensor<2x!quant.uniform<i8:f32, 0.25>>
}

// CHECK-LABEL: func.func @the_last_part_keeps_its_type(
// CHECK-NEXT: "tfl.concatenation"(%arg0) {{.*}} -> tensor<?xf32>
func.func @the_last_part_keeps_its_type(%arg0: tensor<2xf32>, %arg1: tensor<0xf32>) -> tensor<?xf32> {
  %0 = "tfl.concatenation"(%arg0, %arg1) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<2xf32>, tensor<0xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func.func @parts_that_are_all_empty_stay(
// CHECK-NEXT: "tfl.concatenation"(%arg0, %arg1)
func.func @parts_that_are_all_empty_stay(%arg0: tensor<0x!quant.uniform<i8:f32, 0.5>>, %arg1: tensor<0x!quant.uniform<i8:f32, 0.5>>) -> tensor<0x!quant.uniform<i8:f32, 0.5>> {
  %0 = "tfl.concatenation"(%arg0, %arg1) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<0x!quant.uniform<i8:f32, 0.5>>, tensor<0x!quant.uniform<i8:f32, 0.5>>) -> tensor<0x!quant.uniform<i8:f32, 0.5>>
  return %0 : tensor<0x!quant.uniform<i8:f32, 0.5>>
}

// CHECK-LABEL: func.func @an_empty_part_with_rows_stays(
// CHECK-NEXT: {{"tfl.concatenation"\(%arg0, %arg1\)}}
func.func @an_empty_part_with_rows_stays(%arg0: tensor<2x0xf32>, %arg1: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %0 = "tfl.concatenation"(%arg0, %arg1) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<2x0xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK-LABEL: func.func @pack_of_one_is_a_reshape(
// CHECK-NEXT: %[[S:.*]] = arith.constant dense<[3, 1]>
// CHECK-NEXT: "tfl.reshape"(%arg0, %[[S]])
func.func @pack_of_one_is_a_reshape(%arg0: tensor<3xf32>) -> tensor<3x1xf32> {
  %0 = "tfl.pack"(%arg0) {axis = 1 : i32, values_count = 1 : i32} : (tensor<3xf32>) -> tensor<3x1xf32>
  return %0 : tensor<3x1xf32>
}

// CHECK-LABEL: func.func @pack_undoes_unpack(
// CHECK-NEXT: return %arg0
func.func @pack_undoes_unpack(%x: tensor<2x2xf32>) -> (tensor<2x2xf32>) {
  %0:2 = "tfl.unpack"(%x) {axis = 0 : i32, num = 2 : i32} : (tensor<2x2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  %1 = "tfl.pack"(%0#0, %0#1) {axis = 0 : i32, values_count = 2 : i32} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @pack_undoes_unpack_on_a_wrapped_axis(
// CHECK-NEXT: return %arg0
func.func @pack_undoes_unpack_on_a_wrapped_axis(%x: tensor<2x2xf32>) -> (tensor<2x2xf32>) {
  %0:2 = "tfl.unpack"(%x) {axis = 0 : i32, num = 2 : i32} : (tensor<2x2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  %1 = "tfl.pack"(%0#0, %0#1) {axis = -2 : i32, values_count = 2 : i32} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @unpack_stays_for_other_users(
// CHECK-NEXT: %[[U:.*]]:2 = "tfl.unpack"
// CHECK-NEXT: return %arg0, %[[U]]#1
func.func @unpack_stays_for_other_users(%x: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2xf32>) {
  %0:2 = "tfl.unpack"(%x) {axis = 0 : i32, num = 2 : i32} : (tensor<2x2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  %1 = "tfl.pack"(%0#0, %0#1) {axis = 0 : i32, values_count = 2 : i32} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %1, %0#1 : tensor<2x2xf32>, tensor<2xf32>
}

// CHECK-LABEL: func.func @pack_in_another_order(
// CHECK-NEXT: tfl.unpack
// CHECK-NEXT: tfl.pack
func.func @pack_in_another_order(%x: tensor<2x2xf32>) -> (tensor<2x2xf32>) {
  %0:2 = "tfl.unpack"(%x) {axis = 0 : i32, num = 2 : i32} : (tensor<2x2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  %1 = "tfl.pack"(%0#1, %0#0) {axis = 0 : i32, values_count = 2 : i32} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @pack_on_another_axis(
// CHECK-NEXT: tfl.unpack
// CHECK-NEXT: tfl.pack
func.func @pack_on_another_axis(%x: tensor<2x2xf32>) -> (tensor<2x2xf32>) {
  %0:2 = "tfl.unpack"(%x) {axis = 0 : i32, num = 2 : i32} : (tensor<2x2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  %1 = "tfl.pack"(%0#0, %0#1) {axis = -1 : i32, values_count = 2 : i32} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @pack_of_some_parts(
// CHECK-NEXT: tfl.unpack
// CHECK-NEXT: tfl.pack
func.func @pack_of_some_parts(%x: tensor<3x2xf32>) -> (tensor<2x2xf32>) {
  %0:3 = "tfl.unpack"(%x) {axis = 0 : i32, num = 3 : i32} : (tensor<3x2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
  %1 = "tfl.pack"(%0#0, %0#1) {axis = 0 : i32, values_count = 2 : i32} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}
