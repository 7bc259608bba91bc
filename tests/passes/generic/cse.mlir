// RUN: tflower opt %s --cse --symbol-dce | filecheck %s

// CHECK-LABEL: @devices_and_scales_keep_ops_apart
// CHECK-NEXT: %[[A:.*]] = "tf.Exp"(%arg0) {device = "a"}
// CHECK-NEXT: %[[B:.*]] = "tf.Exp"(%arg0) {device = "b"}
// CHECK-NEXT: %[[C:.*]] = "tfl.relu"(%arg1)
// CHECK-NEXT: %[[D:.*]] = "tfl.relu"(%arg1)
// CHECK-NEXT: "acme.use"(%[[A]], %[[B]], %[[A]], %[[C]], %[[D]], %[[C]])
!fine = tensor<2x!quant.uniform<i8:f32, 0.25>>
!coarse = tensor<2x!quant.uniform<i8:f32, 0.5>>
!floats = tensor<2xf32>
func.func @devices_and_scales_keep_ops_apart(%x: !floats, %q: !fine) {
  %0 = "tf.Exp"(%x) {device = "a"} : (!floats) -> !floats
  %1 = "tf.Exp"(%x) {device = "b"} : (!floats) -> !floats
  %2 = "tf.Exp"(%x) {device = "a"} : (!floats) -> !floats
  %3 = "tfl.relu"(%q) : (!fine) -> !fine
  %4 = "tfl.relu"(%q) : (!fine) -> !coarse
  %5 = "tfl.relu"(%q) : (!fine) -> !fine
  "acme.use"(%0, %1, %2, %3, %4, %5) : (!floats, !floats, !floats, !fine, !coarse, !fine) -> ()
  call @used() : () -> ()
  return
}

// CHECK-NOT: @unused
// CHECK: private @used
func.func private @unused() {
  call @used() : () -> ()
  return
}
func.func private @used() {
  return
}
