!x = tensor<?x2x!quant.uniform<i8:f32, 0.5:-1>>
!w = tensor<3x2x!quant.uniform<i8:f32, 0.25>>
!y = tensor<?x3x!quant.uniform<i8:f32, 2.0:3>>
func.func @main(%x: !x) -> !y {
  %w = "tfl.pseudo_qconst"() {qtype = !w, value = dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi8>} : () -> !w
  %none = "tfl.no_value"() {value} : () -> none
  %y = "tfl.fully_connected"(%x, %w, %none) {fused_activation_function = "NONE"} : (!x, !w, none) -> !y
  return %y : !y
}
