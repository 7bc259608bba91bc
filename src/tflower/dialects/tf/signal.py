"""Fourier transforms over the last one to three axes."""

from tflower.dialects.tf.dialect import declare
from tflower.kernels import signal as k

FFT = declare("FFT", "x", k.complex_transform(1, inverse=False))
FFT2D = declare("FFT2D", "x", k.complex_transform(2, inverse=False))
FFT3D = declare("FFT3D", "x", k.complex_transform(3, inverse=False))
IFFT = declare("IFFT", "x", k.complex_transform(1, inverse=True))
IFFT2D = declare("IFFT2D", "x", k.complex_transform(2, inverse=True))
IFFT3D = declare("IFFT3D", "x", k.complex_transform(3, inverse=True))
RFFT = declare("RFFT", "x fft_length", k.real_transform(1))
RFFT2D = declare("RFFT2D", "x fft_length", k.real_transform(2))
RFFT3D = declare("RFFT3D", "x fft_length", k.real_transform(3))
IRFFT = declare("IRFFT", "x fft_length", k.inverse_real_transform(1))
IRFFT2D = declare("IRFFT2D", "x fft_length", k.inverse_real_transform(2))
IRFFT3D = declare("IRFFT3D", "x fft_length", k.inverse_real_transform(3))
