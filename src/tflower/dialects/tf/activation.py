"""Activation functions, and softmax."""

from tflower.dialects.tf.type_checks import declare_numeric
from tflower.kernels import activation as k

Elu = declare_numeric("Elu", "x", k.ELU)
LeakyRelu = declare_numeric("LeakyRelu", "x", k.LEAKY_RELU, alpha=0.2)
LogSoftmax = declare_numeric("LogSoftmax", "x", k.LOG_SOFTMAX)
Relu = declare_numeric("Relu", "x", k.RELU)
Relu6 = declare_numeric("Relu6", "x", k.RELU6)
Selu = declare_numeric("Selu", "x", k.SELU)
Sigmoid = declare_numeric("Sigmoid", "x", k.SIGMOID)
Softmax = declare_numeric("Softmax", "x", k.SOFTMAX)
Softplus = declare_numeric("Softplus", "x", k.SOFTPLUS)
Softsign = declare_numeric("Softsign", "x", k.SOFTSIGN)
Tanh = declare_numeric("Tanh", "x", k.TANH)
