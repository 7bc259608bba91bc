// RUN: tflower opt %s --split-input-file --verify-diagnostics --xla-legalize-tf=require-all

func.func @every_op_that_stays_is_listed(%x: tensor<3xf32>, %s: tensor<2x!tf_type.string>) -> (tensor<3xf32>, tensor<2x!tf_type.string>) {
  // expected-error @below {{tf.Mystery: cannot be converted for StableHLO}}
  %0 = "tf.Mystery"(%x) : (tensor<3xf32>) -> tensor<3xf32>
  // expected-error @below {{tf.Add: StableHLO has no strings}}
  %1 = "tf.Add"(%s, %s) : (tensor<2x!tf_type.string>, tensor<2x!tf_type.string>) -> tensor<2x!tf_type.string>
  return %0, %1 : tensor<3xf32>, tensor<2x!tf_type.string>
}

// -----

func.func @an_unknown_format(%x: tensor<2x2x2x2xf32>, %b: tensor<2xf32>) -> tensor<2x2x2x2xf32> {
  // expected-error @below {{its data_format is 'HWNC'}}
  %0 = "tf.BiasAdd"(%x, %b) {data_format = "HWNC"} : (tensor<2x2x2x2xf32>, tensor<2xf32>) -> tensor<2x2x2x2xf32>
  return %0 : tensor<2x2x2x2xf32>
}

// -----

func.func @a_bias_of_another_length(%x: tensor<2x3xf32>, %b: tensor<1xf32>) -> tensor<2x3xf32> {
  // expected-error @below {{the channels and the length of the bias differ: 3 and 1}}
  %0 = "tf.BiasAdd"(%x, %b) : (tensor<2x3xf32>, tensor<1xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// -----

// expected-error @below {{its input is a tensor<!tf_type.string>}}
func.func @an_unused_string(%x: tensor<f32>, %s: tensor<!tf_type.string>) -> tensor<f32> {
  return %x : tensor<f32>
}

// -----

func.func @batch_norm_of_integers(%x: tensor<2x2xi32>, %v: tensor<2xi32>) -> tensor<2x2xi32> {
  // expected-error @below {{it needs floats, not i32}}
  %0 = "stablehlo.batch_norm_inference"(%x, %v, %v, %v, %v) {epsilon = 1.0 : f32, feature_index = 1 : i64} : (tensor<2x2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x2xi32>
  return %0 : tensor<2x2xi32>
}
