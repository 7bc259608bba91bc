import importlib

from tests.formats.keras.cases import case, floats


@case(floats(None, 3, 3, 4))
def own_layers(k, x):
    convnext, inception = (
        importlib.import_module(f"{k.__name__}.src.applications.{name}")
        for name in ("convnext", "inception_resnet_v2")
    )
    y = convnext.StochasticDepth(0.3)(convnext.LayerScale(1e-6, 4)(x))
    return inception.CustomScaleLayer(0.17)([x, y])
