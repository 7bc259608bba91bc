module {
  func.func @serving_default(%arg0: tensor<?x4xf32>) -> tensor<?x2xf32> attributes {tflower.input_names = ["x"], tflower.output_names = ["y"], tflower.signatures = ["serving_default"]} {
    %cst = arith.constant dense<1> : tensor<i32> loc("split/split_dim")
    %cst_0 = arith.constant dense<[[8.855548e-01, -1.86252788e-01, 6.28842860e-02, 3.32951277e-01], [-1.13162768e+00, 8.070328e-01, 5.173914e-01, -3.107830e-02], [-6.608469e-02, 5.99934757e-02, 1.66048780e-01, 2.76031852e-01], [1.03490436e+00, -2.03536853e-01, 3.09751779e-01, -5.103583e-01]]> : tensor<4x4xf32> loc("matmul")
    %0 = "tfl.no_value"() <{value}> : () -> none loc("matmul")
    %1 = "tfl.fully_connected"(%arg0, %cst_0, %0) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<?x4xf32>, tensor<4x4xf32>, none) -> tensor<?x4xf32> loc("matmul")
    %2 = "tfl.tanh"(%1) : (tensor<?x4xf32>) -> tensor<?x4xf32> loc("Tanh")
    %3 = "tfl.fully_connected"(%2, %cst_0, %0) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<?x4xf32>, tensor<4x4xf32>, none) -> tensor<?x4xf32> loc("matmul")
    %4 = "tfl.tanh"(%3) : (tensor<?x4xf32>) -> tensor<?x4xf32> loc("Tanh")
    %5:2 = "tfl.split"(%cst, %4) <{num_splits = 2 : i32}> : (tensor<i32>, tensor<?x4xf32>) -> (tensor<?x2xf32>, tensor<?x2xf32>) loc("split")
    %6 = "tfl.sub"(%5#1, %5#0) <{fused_activation_function = "NONE"}> : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32> loc("y")
    return %6 : tensor<?x2xf32> loc("serving_default")
  } loc("serving_default")
}
