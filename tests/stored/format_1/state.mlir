module attributes {tfl.description = "MLIR Converted.", tfl.metadata = [{data = #tfl<const_bytes : "0x322E362E300000000000000000000000">, name = "min_runtime_version"}, {data = #tfl<const_bytes : "0x100000000000000008000E000800040008000000100000002400000000000600080004000600000004000000000000000C001800140010000C0004000C00000069D5F3D0CEA6B01B01000000020000000400000006000000322E32312E300000">, name = "CONVERSION_METADATA"}], tfl.operator_versions = {ADD = 1 : i64, ASSIGN_VARIABLE = 1 : i64, CALL_ONCE = 1 : i64, FULLY_CONNECTED = 1 : i64, GREATER = 1 : i64, IF = 1 : i64, LESS = 1 : i64, MUL = 1 : i64, NEG = 1 : i64, READ_VARIABLE = 1 : i64, SIN = 1 : i64, SUM = 1 : i64, VAR_HANDLE = 1 : i64, WHILE = 1 : i64}, tfl.schema_version = 3 : i64} {
  func.func private @NoOp() attributes {tflower.subgraph = {index = 1 : i64, name = "NoOp"}} {
    %0 = "tfl.var_handle"() <{container = "", shared_name = "Variable"}> {tflower.tensors = [{shape = []}]} : () -> tensor<*x!tf_type.resource> loc("Variable2")
    %cst = arith.constant dense<0.000000e+00> : tensor<1x3xf32> loc("Variable1")
    "tfl.assign_variable"(%0, %cst) : (tensor<*x!tf_type.resource>, tensor<1x3xf32>) -> () loc(unknown)
    return loc(unknown)
  } loc("NoOp")
  func.func @main(%arg0: tensor<1x4xf32>) -> (tensor<*xf32>, tensor<1x3xf32>) attributes {tflower.input_names = ["x"], tflower.input_tensors = ["serving_default_x:0"], tflower.output_names = ["total", "y"], tflower.output_tensors = ["StatefulPartitionedCall:0", "StatefulPartitionedCall:1"], tflower.signatures = ["serving_default"], tflower.subgraph = {index = 0 : i64, name = "main"}} {
    "tfl.call_once"() <{session_init_function = @NoOp}> : () -> () loc(unknown)
    %0 = "tfl.var_handle"() <{container = "", shared_name = "Variable"}> {tflower.tensors = [{shape = []}]} : () -> tensor<*x!tf_type.resource> loc("Variable")
    %cst = arith.constant dense<[0, 1]> : tensor<2xi32> loc("Const_1")
    %1 = "tfl.sum"(%arg0, %cst) <{keep_dims = false}> : (tensor<1x4xf32>, tensor<2xi32>) -> tensor<f32> loc("Sum")
    %cst_0 = arith.constant dense<0.000000e+00> : tensor<f32> loc("Greater/y")
    %2 = "tfl.greater"(%1, %cst_0) : (tensor<f32>, tensor<f32>) -> tensor<i1> loc("Greater")
    %cst_1 = arith.constant dense<[[1.25730217e-01, 1.04900114e-01, 1.304000e+00, -1.26542151e+00], [-1.32104859e-01, -5.356694e-01, 9.47080970e-01, -6.23274446e-01], [6.40422642e-01, 3.61595064e-01, -7.03735232e-01, 4.132598e-02]]> : tensor<3x4xf32> loc("matmul1")
    %3 = "tfl.no_value"() <{value}> : () -> none loc(unknown)
    %4 = "tfl.fully_connected"(%arg0, %cst_1, %3) <{fused_activation_function = "RELU", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<1x4xf32>, tensor<3x4xf32>, none) -> tensor<1x3xf32> loc("matmul;Relu")
    %5 = "tfl.while"(%4) ({
    ^bb0(%arg1: tensor<1x3xf32>):
      %cst_2 = arith.constant dense<[0, 1]> : tensor<2xi32> loc("Const_11")
      %6 = "tfl.sum"(%arg1, %cst_2) <{keep_dims = false}> : (tensor<1x3xf32>, tensor<2xi32>) -> tensor<f32> loc("while/Sum")
      %cst_3 = arith.constant dense<2.000000e+01> : tensor<f32> loc("while/Less/y")
      %7 = "tfl.less"(%6, %cst_3) : (tensor<f32>, tensor<f32>) -> tensor<i1> loc("while/Less")
      "tfl.yield"(%7) : (tensor<i1>) -> () loc(unknown)
    }, {
    ^bb0(%arg2: tensor<1x3xf32>):
      %cst_4 = arith.constant dense<2.000000e+00> : tensor<f32> loc("while/mul/y")
      %8 = "tfl.mul"(%arg2, %cst_4) <{fused_activation_function = "NONE"}> : (tensor<1x3xf32>, tensor<f32>) -> tensor<1x3xf32> loc("while/mul")
      %cst_5 = arith.constant dense<1.000000e+00> : tensor<f32> loc("while/add_1/y")
      %9 = "tfl.add"(%8, %cst_5) <{fused_activation_function = "NONE"}> : (tensor<1x3xf32>, tensor<f32>) -> tensor<1x3xf32> loc("while/add_1")
      "tfl.yield"(%9) : (tensor<1x3xf32>) -> () loc(unknown)
    }) {tflower.subgraphs = [{index = 4 : i64, inputs = [{name = "while_cond_arg0"}], name = "while_cond"}, {index = 5 : i64, inputs = [{name = "while_body_arg0"}], name = "while_body"}]} : (tensor<1x3xf32>) -> tensor<1x3xf32> loc("while")
    %10 = "tfl.read_variable"(%0) {tflower.tensors = [{shape = [1, 3]}]} : (tensor<*x!tf_type.resource>) -> tensor<*xf32> loc("AssignAddVariableOp")
    %11 = "tfl.add"(%10, %5) <{fused_activation_function = "NONE"}> {tflower.tensors = [{shape = [1, 3]}]} : (tensor<*xf32>, tensor<1x3xf32>) -> tensor<*xf32> loc("AssignAddVariableOp1")
    "tfl.assign_variable"(%0, %11) : (tensor<*x!tf_type.resource>, tensor<*xf32>) -> () loc(unknown)
    %12 = "tfl.read_variable"(%0) {tflower.tensors = [{shape = [1, 3]}]} : (tensor<*x!tf_type.resource>) -> tensor<*xf32> loc("StatefulPartitionedCall:0")
    %13 = "tfl.if"(%2) ({
      %14 = "tfl.sin"(%5) : (tensor<1x3xf32>) -> tensor<1x3xf32> loc("cond/Sin")
      "tfl.yield"(%14) : (tensor<1x3xf32>) -> () loc(unknown)
    }, {
      %15 = "tfl.neg"(%5) : (tensor<1x3xf32>) -> tensor<1x3xf32> loc("cond/Neg")
      "tfl.yield"(%15) : (tensor<1x3xf32>) -> () loc(unknown)
    }) {tflower.subgraphs = [{index = 3 : i64, name = "cond_true_530"}, {index = 2 : i64, name = "cond_false_540"}]} : (tensor<i1>) -> tensor<1x3xf32> loc("StatefulPartitionedCall:1")
    return %12, %13 : tensor<*xf32>, tensor<1x3xf32> loc(unknown)
  } loc("main")
}
