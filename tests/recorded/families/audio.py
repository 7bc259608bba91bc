import numpy as np

from tests.recorded.recording import Fed, case, floats, op, raw, refused_by_both


def record():
    op("AudioSpectrogram", floats(41, 2), window_size=12, stride=8)
    op("AudioSpectrogram", floats(None, 1), window_size=5, stride=1, magnitude_squared=True)
    op("AudioSpectrogram", floats(9, None), window_size=2, stride=3)
    op("Mfcc", floats(1, None, 65, low=1, high=9), 16000, filterbank_channel_count=14)
    narrow = {"lower_frequency_limit": 600.0, "upper_frequency_limit": 3900.0}
    few = {"filterbank_channel_count": 3, "dct_coefficient_count": 2}
    op("Mfcc", Fed([[[0] * 9, range(9)]]), 8000, **narrow, **few)
    rate = Fed(8000, np.int32)
    case("Mfcc", raw("Mfcc", **few), floats(1, 1, 9, low=1), rate, refused=refused_by_both("Mfcc"))
