// RUN: tflower opt %s --verify-diagnostics

func.func @loop_of_compatible_types(%x0: tensor<2xf32>, %go0: tensor<i1>, %next0: tensor<2xf32>) {
  %0 = "tfl.while"(%x0) ({
  ^bb0(%c0: tensor<*xf32>):
    "tfl.yield"(%go0) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b0: tensor<?xf32>):
    "tfl.yield"(%next0) : (tensor<2xf32>) -> ()
  }) : (tensor<2xf32>) -> (tensor<?xf32>)
  return
}

func.func @loop_whose_value_grows(%x0: tensor<2xf32>, %go0: tensor<i1>, %next0: tensor<5xf32>) {
  %0 = "tfl.while"(%x0) ({
  ^bb0(%c0: tensor<?xf32>):
    "tfl.yield"(%go0) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b0: tensor<?xf32>):
    "tfl.yield"(%next0) : (tensor<5xf32>) -> ()
  }) : (tensor<2xf32>) -> (tensor<?xf32>)
  return
}

func.func @more_results_than_inputs(%x0: tensor<2xf32>, %go0: tensor<i1>, %next0: tensor<2xf32>) {
  // expected-error@+1 {{has 2 results, but should have 1}}
  %0:2 = "tfl.while"(%x0) ({
  ^bb0(%c0: tensor<2xf32>):
    "tfl.yield"(%go0) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b0: tensor<2xf32>):
    "tfl.yield"(%next0) : (tensor<2xf32>) -> ()
  }) : (tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  return
}

func.func @more_inputs_than_arguments(%x0: tensor<2xf32>, %x1: tensor<2xf32>, %go0: tensor<i1>, %next0: tensor<2xf32>) {
  // expected-error@+1 {{has 2 inputs, but 1 body arguments}}
  %0 = "tfl.while"(%x0, %x1) ({
  ^bb0(%c0: tensor<2xf32>):
    "tfl.yield"(%go0) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b0: tensor<2xf32>):
    "tfl.yield"(%next0) : (tensor<2xf32>) -> ()
  }) : (tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>)
  return
}

func.func @more_condition_arguments(%x0: tensor<2xf32>, %go0: tensor<i1>, %next0: tensor<2xf32>) {
  // expected-error@+1 {{has 2 condition arguments, but 1 body arguments}}
  %0 = "tfl.while"(%x0) ({
  ^bb0(%c0: tensor<2xf32>, %c1: tensor<2xf32>):
    "tfl.yield"(%go0) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b0: tensor<2xf32>):
    "tfl.yield"(%next0) : (tensor<2xf32>) -> ()
  }) : (tensor<2xf32>) -> (tensor<2xf32>)
  return
}

func.func @no_yields(%x0: tensor<2xf32>, %go0: tensor<i1>) {
  // expected-error@+1 {{has 0 yields, but 1 body arguments}}
  %0 = "tfl.while"(%x0) ({
  ^bb0(%c0: tensor<2xf32>):
    "tfl.yield"(%go0) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b0: tensor<2xf32>):
    "tfl.yield"() : () -> ()
  }) : (tensor<2xf32>) -> (tensor<2xf32>)
  return
}

func.func @condition_argument_of_another_shape(%x0: tensor<2xf32>, %go0: tensor<i1>, %next0: tensor<2xf32>) {
  // expected-error@+1 {{its input 0 is tensor<2xf32>, but its condition argument 0 is tensor<3xf32>}}
  %0 = "tfl.while"(%x0) ({
  ^bb0(%c0: tensor<3xf32>):
    "tfl.yield"(%go0) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b0: tensor<?xf32>):
    "tfl.yield"(%next0) : (tensor<2xf32>) -> ()
  }) : (tensor<2xf32>) -> (tensor<2xf32>)
  return
}

func.func @body_argument_of_another_type(%x0: tensor<2xf32>, %go0: tensor<i1>, %next0: tensor<2xi32>) {
  // expected-error@+1 {{but its body argument 0 is tensor<2xi32>}}
  %0 = "tfl.while"(%x0) ({
  ^bb0(%c0: tensor<2xf32>):
    "tfl.yield"(%go0) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b0: tensor<2xi32>):
    "tfl.yield"(%next0) : (tensor<2xi32>) -> ()
  }) : (tensor<2xf32>) -> (tensor<2xi32>)
  return
}

func.func @yield_of_another_shape(%x0: tensor<2xf32>, %go0: tensor<i1>, %next0: tensor<3xf32>) {
  // expected-error@+1 {{but its yield 0 is tensor<3xf32>}}
  %0 = "tfl.while"(%x0) ({
  ^bb0(%c0: tensor<2xf32>):
    "tfl.yield"(%go0) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b0: tensor<2xf32>):
    "tfl.yield"(%next0) : (tensor<3xf32>) -> ()
  }) : (tensor<2xf32>) -> (tensor<2xf32>)
  return
}

func.func @yield_of_another_type(%x0: tensor<2xf32>, %go0: tensor<i1>, %next0: tensor<2xi32>) {
  // expected-error@+1 {{but its yield 0 is tensor<2xi32>}}
  %0 = "tfl.while"(%x0) ({
  ^bb0(%c0: tensor<2xf32>):
    "tfl.yield"(%go0) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b0: tensor<2xf32>):
    "tfl.yield"(%next0) : (tensor<2xi32>) -> ()
  }) : (tensor<2xf32>) -> (tensor<2xf32>)
  return
}

func.func @result_of_another_shape(%x0: tensor<2xf32>, %go0: tensor<i1>, %next0: tensor<2xf32>) {
  // expected-error@+1 {{but its result 0 is tensor<3xf32>}}
  %0 = "tfl.while"(%x0) ({
  ^bb0(%c0: tensor<?xf32>):
    "tfl.yield"(%go0) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b0: tensor<?xf32>):
    "tfl.yield"(%next0) : (tensor<2xf32>) -> ()
  }) : (tensor<2xf32>) -> (tensor<3xf32>)
  return
}

func.func @condition_of_integers(%x0: tensor<2xf32>, %go0: tensor<i32>, %next0: tensor<2xf32>) {
  // expected-error@+1 {{its condition must give i1, not tensor<i32>}}
  %0 = "tfl.while"(%x0) ({
  ^bb0(%c0: tensor<2xf32>):
    "tfl.yield"(%go0) : (tensor<i32>) -> ()
  }, {
  ^bb0(%b0: tensor<2xf32>):
    "tfl.yield"(%next0) : (tensor<2xf32>) -> ()
  }) : (tensor<2xf32>) -> (tensor<2xf32>)
  return
}

func.func @condition_of_two_values(%x0: tensor<2xf32>, %go0: tensor<i1>, %go1: tensor<i1>, %next0: tensor<2xf32>) {
  // expected-error@+1 {{its condition must give one result}}
  %0 = "tfl.while"(%x0) ({
  ^bb0(%c0: tensor<2xf32>):
    "tfl.yield"(%go0, %go1) : (tensor<i1>, tensor<i1>) -> ()
  }, {
  ^bb0(%b0: tensor<2xf32>):
    "tfl.yield"(%next0) : (tensor<2xf32>) -> ()
  }) : (tensor<2xf32>) -> (tensor<2xf32>)
  return
}
