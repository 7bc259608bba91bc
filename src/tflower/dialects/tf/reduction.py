"""Ops that combine the elements along axes."""

from tflower.dialects.tf.dialect import declare
from tflower.ir.attributes import result_element
from tflower.ir.types import I64
from tflower.kernels import reduction as k

All = declare("All", "x axes", k.ALL, keep_dims=False)
Any = declare("Any", "x axes", k.ANY, keep_dims=False)
Max = declare("Max", "x axes", k.MAX, keep_dims=False)
Mean = declare("Mean", "x axes", k.MEAN, keep_dims=False)
Min = declare("Min", "x axes", k.MIN, keep_dims=False)
Prod = declare("Prod", "x axes", k.PROD, keep_dims=False)
Sum = declare("Sum", "x axes", k.SUM, keep_dims=False)
ArgMax = declare("ArgMax", "x axis", k.ARG_MAX, output_type=result_element(I64))
ArgMin = declare("ArgMin", "x axis", k.ARG_MIN, output_type=result_element(I64))
Cumsum = declare("Cumsum", "x axis", k.CUMSUM, exclusive=False, reverse=False)
