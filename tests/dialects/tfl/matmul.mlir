// RUN: tflower opt %s --split-input-file --verify-diagnostics

func.func @weights_are_a_matrix(%a: tensor<2x6xf32>, %b: tensor<3x2x3xf32>) -> tensor<2x3xf32> {
  %c = "tfl.no_value"() {value} : () -> none
  // expected-error @+1 {{weights must have rank 2, but is [3, 2, 3]}}
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2x6xf32>, tensor<3x2x3xf32>, none) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// -----

func.func @weights_are_a_matrix_whatever_the_input(%a: tensor<*xf32>, %b: tensor<?xf32>) -> tensor<*xf32> {
  %c = "tfl.no_value"() {value} : () -> none
  // expected-error @+1 {{weights must have rank 2}}
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<*xf32>, tensor<?xf32>, none) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @unranked_weights_pass(%a: tensor<2x7xf32>, %b: tensor<*xf32>) -> tensor<2x3xf32> {
  %c = "tfl.no_value"() {value} : () -> none
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2x7xf32>, tensor<*xf32>, none) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// -----

func.func @the_input_is_cut_into_rows(%a: tensor<2x3x4xf32>, %b: tensor<5x6xf32>) -> tensor<4x5xf32> {
  %c = "tfl.no_value"() {value} : () -> none
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2x3x4xf32>, tensor<5x6xf32>, none) -> tensor<4x5xf32>
  return %0 : tensor<4x5xf32>
}

// -----

func.func @the_input_leaves_a_part_of_a_row(%a: tensor<2x7xf32>, %b: tensor<3x4xf32>) -> tensor<?x3xf32> {
  %c = "tfl.no_value"() {value} : () -> none
  // expected-error @+1 {{cannot cut [2, 7] into rows of 4}}
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2x7xf32>, tensor<3x4xf32>, none) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// -----

func.func @a_dynamic_input_passes(%a: tensor<?x7xf32>, %b: tensor<3x4xf32>) -> tensor<5x3xf32> {
  %c = "tfl.no_value"() {value} : () -> none
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<?x7xf32>, tensor<3x4xf32>, none) -> tensor<5x3xf32>
  return %0 : tensor<5x3xf32>
}

// -----

func.func @weights_without_columns(%a: tensor<2x0xf32>, %b: tensor<3x0xf32>) -> tensor<2x3xf32> {
  %c = "tfl.no_value"() {value} : () -> none
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2x0xf32>, tensor<3x0xf32>, none) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// -----

func.func @weights_without_columns_take_no_elements(%a: tensor<2x4xf32>, %b: tensor<3x0xf32>) -> tensor<2x3xf32> {
  %c = "tfl.no_value"() {value} : () -> none
  // expected-error @+1 {{cannot cut [2, 4] into rows of 0}}
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2x4xf32>, tensor<3x0xf32>, none) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// -----

func.func @weights_without_rows(%a: tensor<2x4xf32>, %b: tensor<0x4xf32>) -> tensor<2x0xf32> {
  %c = "tfl.no_value"() {value} : () -> none
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2x4xf32>, tensor<0x4xf32>, none) -> tensor<2x0xf32>
  return %0 : tensor<2x0xf32>
}

// -----

func.func @weights_without_rows_give_no_elements(%a: tensor<2x4xf32>, %b: tensor<0x4xf32>) -> tensor<2x3xf32> {
  %c = "tfl.no_value"() {value} : () -> none
  // expected-error @+1 {{cannot be cut into rows of 0}}
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2x4xf32>, tensor<0x4xf32>, none) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// -----

func.func @the_result_leaves_a_part_of_a_row(%a: tensor<2x4xf32>, %b: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %c = "tfl.no_value"() {value} : () -> none
  // expected-error @+1 {{tensor<2x4xf32> cannot be cut into rows of 3}}
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2x4xf32>, tensor<3x4xf32>, none) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// -----

func.func @the_result_has_other_rows(%a: tensor<2x4xf32>, %b: tensor<3x4xf32>) -> tensor<4x3xf32> {
  %c = "tfl.no_value"() {value} : () -> none
  // expected-error @+1 {{has 2 rows of 4, but its result tensor<4x3xf32> has 4 rows of 3}}
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2x4xf32>, tensor<3x4xf32>, none) -> tensor<4x3xf32>
  return %0 : tensor<4x3xf32>
}

// -----

func.func @the_result_may_have_another_shape(%a: tensor<2x4xf32>, %b: tensor<3x4xf32>) -> tensor<6xf32> {
  %c = "tfl.no_value"() {value} : () -> none
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2x4xf32>, tensor<3x4xf32>, none) -> tensor<6xf32>
  return %0 : tensor<6xf32>
}

// -----

func.func @shuffled_weights_with_a_workspace(%a: tensor<4x16x!quant.uniform<u8:f32, 0.5:128>>, %b: tensor<8x16x!quant.uniform<u8:f32, 0.5:128>>) -> (tensor<4x8x!quant.uniform<i16:f32, 0.25>>, tensor<4x16x!quant.uniform<u8:f32, 0.5:128>>) {
  %c = "tfl.no_value"() {value} : () -> none
  %0, %1 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "SHUFFLED4x16INT8"} : (tensor<4x16x!quant.uniform<u8:f32, 0.5:128>>, tensor<8x16x!quant.uniform<u8:f32, 0.5:128>>, none) -> (tensor<4x8x!quant.uniform<i16:f32, 0.25>>, tensor<4x16x!quant.uniform<u8:f32, 0.5:128>>)
  return %0, %1 : tensor<4x8x!quant.uniform<i16:f32, 0.25>>, tensor<4x16x!quant.uniform<u8:f32, 0.5:128>>
}

// -----

func.func @shuffled_weights_leave_a_part_of_a_row(%a: tensor<4x16x!quant.uniform<u8:f32, 0.5:128>>, %b: tensor<8x16x!quant.uniform<u8:f32, 0.5:128>>) -> (tensor<4x9x!quant.uniform<i16:f32, 0.25>>, tensor<4x16x!quant.uniform<u8:f32, 0.5:128>>) {
  %c = "tfl.no_value"() {value} : () -> none
  // expected-error @+1 {{cannot be cut into rows of 8}}
  %0, %1 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "SHUFFLED4x16INT8"} : (tensor<4x16x!quant.uniform<u8:f32, 0.5:128>>, tensor<8x16x!quant.uniform<u8:f32, 0.5:128>>, none) -> (tensor<4x9x!quant.uniform<i16:f32, 0.25>>, tensor<4x16x!quant.uniform<u8:f32, 0.5:128>>)
  return %0, %1 : tensor<4x9x!quant.uniform<i16:f32, 0.25>>, tensor<4x16x!quant.uniform<u8:f32, 0.5:128>>
}

// -----

func.func @shuffled_weights_give_other_rows(%a: tensor<4x16xf32>, %b: tensor<8x16xf32>) -> tensor<2x8xf32> {
  %c = "tfl.no_value"() {value} : () -> none
  // expected-error @+1 {{has 2 rows of 8}}
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "SHUFFLED4x16INT8"} : (tensor<4x16xf32>, tensor<8x16xf32>, none) -> tensor<2x8xf32>
  return %0 : tensor<2x8xf32>
}

// -----

func.func @plain_weights_have_no_workspace(%a: tensor<2x4xf32>, %b: tensor<3x4xf32>) -> (tensor<2x3xf32>, tensor<2x4xf32>) {
  %c = "tfl.no_value"() {value} : () -> none
  // expected-error @+1 {{has 2 results}}
  %0, %1 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2x4xf32>, tensor<3x4xf32>, none) -> (tensor<2x3xf32>, tensor<2x4xf32>)
  return %0, %1 : tensor<2x3xf32>, tensor<2x4xf32>
}

// -----

func.func @an_unknown_format(%a: tensor<2x4xf32>, %b: tensor<3x4xf32>) -> tensor<2x3xf32> {
  %c = "tfl.no_value"() {value} : () -> none
  // expected-error @+1 {{weights_format is 'PACKED'}}
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "PACKED"} : (tensor<2x4xf32>, tensor<3x4xf32>, none) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// -----

func.func @a_batch_of_vectors(%a: tensor<4xf32>, %b: tensor<*xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{rank 2 or more}}
  %0 = "tfl.batch_matmul"(%a, %b) : (tensor<4xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
