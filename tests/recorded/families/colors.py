import numpy as np

from tests.recorded.recording import Fed, floats, op


def record():
    corners = np.reshape(list(np.ndindex(3, 3, 3)), (3, 9, 3)) / 2
    for image in (Fed(corners), floats(4, 2, 3, low=-1, high=2)):
        op("RGBToHSV", image)
        op("HSVToRGB", image)
        op("AdjustHue", image, -0.3)
    op("AdjustSaturation", floats(None, 2, 3, low=0), 1.5)
    op("AdjustContrastv2", floats(2, None, 3, 2), floats())
