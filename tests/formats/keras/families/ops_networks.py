import numpy as np
import tensorflow as tf

from tests.formats.keras.cases import case, each, flags, floats


def numbers(*shape):
    return np.float32(np.random.default_rng(0).integers(-8, 8, shape) / 8)


@case(floats(None, 2, 4, low=-7, high=7))
def activations(k, x):
    both = "relu relu6 selu sigmoid softplus softsign elu gelu silu leaky_relu softmax log_softmax"
    if not hasattr(k, "ops"):
        outputs = [tf.math.log_sigmoid(x), tf.nn.gelu(x, True), tf.nn.leaky_relu(x, 0.4)]
        outputs += [tf.nn.silu(x, 2.0), tf.nn.softmax(x, 1), tf.compat.v1.nn.softmax(x, dim=1)]
        return outputs + each(tf.nn, both, x)
    o = k.ops
    outputs = each(o, f"{both} hard_sigmoid hard_silu hard_tanh log_sigmoid sparse_plus glu", x)
    outputs += each(o, "sparse_sigmoid tanh_shrink sparsemax", x)
    outputs += each(o, "elu celu hard_shrink soft_shrink squareplus leaky_relu", x, 2.0)
    outputs += [o.gelu(x, False), o.threshold(x, 1.0, -3.0), o.softmax(x, None), o.softmax(x, 1)]
    return [*outputs, k.activations.relu(x, 0.1, 5.0, 1.0)]


@case(floats(None, 2, 3, 4))
def norms(k, x):
    mean, variance, offset, scale = numbers(4, 4) + 1.5
    module = getattr(k, "ops", tf)
    outputs = [module.norm(x, order, 1) for order in (1, 2, 3, np.inf)]
    outputs.append(module.norm(x, axis=(1, 2), keepdims=True))
    if module is tf:
        return [
            *(
                *outputs,
                tf.norm(x, 1),
                tf.math.l2_normalize(x, -1),
                tf.math.l2_normalize(x, 1, 4.0),
            ),
            *(*tf.linalg.normalize(x, axis=2), tf.clip_by_norm(x, 2.0, [-1])),
            tf.nn.batch_normalization(x, mean, variance, offset, scale, 0.1),
            tf.nn.local_response_normalization(x, 1, 2, 0.5, 0.75),
        ]
    o = k.ops
    return [
        *(*outputs, o.normalize(x), o.normalize(x, 1, 1), o.normalize(x, epsilon=2.0)),
        o.batch_normalization(x, mean, variance, -1, offset, scale, 0.1),
        o.batch_normalization(x, mean[:2], variance[:2], 1),
        *(o.rms_normalization(x, scale, epsilon=0.1), o.layer_normalization(x, axis=(1, 2))),
        o.layer_normalization(x, scale[:3], offset[:3], 2, 0.1),
        o.layer_normalization(x, scale, rms_scaling=True),
    ]


@case(floats(None, 5, 6, 2), generations=[3])
def windows(k, x):
    o, kernel, first = k.ops, numbers(2, 3, 2, 2), k.ops.transpose(x, (0, 3, 1, 2))
    return [
        *(o.conv(x, kernel, 2, "same"), o.conv(x[:, 0], kernel[0], dilation_rate=2)),
        *(o.depthwise_conv(x, kernel), o.separable_conv(x, kernel, numbers(1, 1, 4, 3), 2)),
        *(o.conv_transpose(x, kernel, 2, "same"), o.max_pool(x, 2), o.max_pool(x[:, 0], 3, 1)),
        *(o.average_pool(x, (2, 3), 2, "same"), o.adaptive_max_pool(x, (2, 3))),
        *(o.adaptive_average_pool(x, 2), o.max_pool(first, 2, data_format="channels_first")),
        o.conv(first, kernel, data_format="channels_first"),
    ]


@case(floats(None, 5, 6, 2), generations=[2])
def windows_of_tensorflow(_, x):
    nn, kernel, first = tf.nn, numbers(2, 3, 2, 2), tf.transpose(x, (0, 3, 1, 2))
    return [
        *(nn.conv2d(x, kernel, [1, 2, 1, 1], "SAME"), nn.conv1d(x[:, 0], kernel[0], 2, "VALID")),
        nn.conv2d(x, kernel, 1, [[0, 0], [1, 0], [0, 2], [0, 0]], dilations=[2, 1]),
        *(nn.depthwise_conv2d(x, kernel, [1] * 4, "SAME"), nn.atrous_conv2d(x, kernel, 2, "SAME")),
        nn.separable_conv2d(x, kernel, numbers(1, 1, 4, 3), [1, 2, 2, 1], "VALID"),
        nn.conv2d_transpose(x, kernel, [tf.shape(x)[0], 9, 12, 2], 2),
        *(nn.max_pool(x, 2, 1, "SAME"), nn.avg_pool2d(x, [1, 2, 3, 1], [2, 1], "VALID")),
        *(nn.max_pool1d(x[:, 0], 2, 2, "VALID"), nn.bias_add(first, [1.0, 2.0], "NCHW")),
    ]


@case(floats(None, 3, 4, 2), floats(None, 5, 2, 2), flags(None, 1, 3, 5), generations=[3])
def attention(k, query, key, mask):
    attend = k.ops.dot_product_attention
    return [
        attend(query, key, -key, mask=mask),
        attend(query, key, -key, bias=numbers(1, 4, 3, 5), scale=0.3, is_causal=True),
    ]


@case(floats(None, 22), floats(None, None))
def spectra(k, x, stream):
    if hasattr(k, "ops"):
        o = k.ops
        return [
            *(*o.rfft(x, 32), *o.rfft(x, 8), o.extract_sequences(x, 6, 4), *o.stft(x, 5, 3, 8)),
            *(*o.stft(x, 8, 4, 8, "hamming", False), o.extract_sequences(stream, 3, 2)),
        ]
    s = tf.signal
    complexes = [s.stft(x, 6, 4), s.stft(x, 7, 3, 16, None, True), s.stft(x, 5, 2)]
    outputs = [part(y) for y in complexes for part in (tf.math.real, tf.math.imag)]
    outputs += [tf.abs(complexes[0]), s.mfccs_from_log_mel_spectrograms(x), s.frame(stream, 4, 2)]
    return [*outputs, s.frame(stream, 4, 3, True, 9), s.frame(x, 1, 1, axis=0)]


@case(floats(None, 2, 4), floats(None, 2, 4))
def complex_transforms(k, real, imag):
    if hasattr(k, "ops"):
        o, pair = k.ops, (real, imag)
        return [*o.fft(pair), *o.fft2(pair), *o.ifft2(pair), o.irfft(pair), o.irfft(pair, 8)]
    z = tf.complex(real, imag)
    complexes = [*each(tf.signal, "fft fft2d ifft ifft2d", z), tf.math.conj(z)]
    outputs = [part(y) for y in complexes for part in (tf.math.real, tf.math.imag)]
    return [*outputs, tf.math.angle(z)]
