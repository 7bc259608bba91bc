"""Activation functions, and softmax."""

from tflower.dialects.tf.dialect import declare
from tflower.kernels import activation as k

Elu = declare("Elu", "x", k.ELU)
LeakyRelu = declare("LeakyRelu", "x", k.LEAKY_RELU, alpha=0.2)
LogSoftmax = declare("LogSoftmax", "x", k.LOG_SOFTMAX)
Relu = declare("Relu", "x", k.RELU)
Relu6 = declare("Relu6", "x", k.RELU6)
Selu = declare("Selu", "x", k.SELU)
Sigmoid = declare("Sigmoid", "x", k.SIGMOID)
Softmax = declare("Softmax", "x", k.SOFTMAX)
Softplus = declare("Softplus", "x", k.SOFTPLUS)
Softsign = declare("Softsign", "x", k.SOFTSIGN)
Tanh = declare("Tanh", "x", k.TANH)
