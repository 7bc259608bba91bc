import numpy as np
import tensorflow as tf

from tests.formats.keras.cases import case, floats, ints

FIRST = {"data_format": "channels_first"}


@case(floats(None, 4, 6, 3, low=0, high=1), generations=[3])
def images(k, x):
    o, image, first = k.ops, k.ops.image, k.ops.transpose(x, (0, 3, 1, 2))
    return [
        *(image.extract_patches(x, 2), image.extract_patches(x[0], (2, 3), 1, 2, "same")),
        *(image.extract_patches(first, 2, **FIRST), image.rgb_to_grayscale(first, **FIRST)),
        *(image.rgb_to_grayscale(x), image.rgb_to_hsv(x), image.hsv_to_rgb(x)),
        image.pad_images(x, 1, None, None, 2, target_height=7, target_width=9),
        *(image.pad_images(first, 1, 2, 0, 1, **FIRST), image.crop_images(x[0], 1, 2, 0, 1)),
        image.crop_images(x, None, 1, 1, None, target_height=2, target_width=3),
        o.depth_to_space(o.space_to_depth(first, 2, **FIRST) * 2, 2, **FIRST),
        *(o.space_to_depth(x, 2), image.resize(x, (3, 5)), image.resize(first, (2, 2), **FIRST)),
        image.resize(o.cast(x > 0.5, "uint8") * 255, (3, 5), "bicubic"),
        image.resize(x[0], (3, 3), "nearest", crop_to_aspect_ratio=True),
        image.resize(x, (3, 3), antialias=True, pad_to_aspect_ratio=True, fill_value=0.5),
    ]


@case(floats(None, 4, 6, 3, low=0, high=1), generations=[2])
def images_of_tensorflow(_, x):
    image, v1 = tf.image, tf.compat.v1.image
    blocks = tf.space_to_batch(x, [2, 2], [[0, 0], [1, 1]])
    return [
        *(image.resize(x, (3, 5)), image.resize(x, [6, 3], "nearest", True)),
        *(v1.resize_bilinear(x, (3, 4), True), v1.resize_nearest_neighbor(x, (3, 4))),
        *(v1.resize_bicubic(x, (3, 4), half_pixel_centers=True), image.rgb_to_grayscale(x)),
        image.extract_patches(x, [1, 2, 2, 1], [1, 2, 3, 1], [1, 1, 1, 1], "SAME"),
        *(image.pad_to_bounding_box(x, 1, 0, 6, 7), image.crop_to_bounding_box(x, 1, 2, 2, 3)),
        *(image.resize_with_crop_or_pad(x, 7, 3), image.central_crop(x, 0.5), image.rot90(x)),
        *(image.flip_left_right(x), image.flip_up_down(x), image.transpose(x), image.rgb_to_hsv(x)),
        *(image.hsv_to_rgb(x), image.adjust_brightness(x, 0.2), image.adjust_contrast(x, 1.5)),
        *(image.adjust_hue(x, 0.1), image.adjust_saturation(x, 0.5)),
        *(image.grayscale_to_rgb(x[:, :, :, :1]), image.per_image_standardization(x)),
        *(tf.nn.space_to_depth(x, 2), tf.nn.depth_to_space(tf.tile(x, [1, 1, 1, 4]), 2)),
        *(
            image.resize_with_pad(x, 7, 5),
            blocks,
            tf.batch_to_space(blocks, [2, 2], [[1, 0], [0, 3]]),
        ),
    ]


@case(floats(None, 9, 8, 1), generations=[2])
def computed_sizes_are_fixed(k, x):
    """A convolution needs to know its channels."""
    rows = [
        tf.image.resize_with_crop_or_pad(x, 4, 10)[:, :, :, 0],
        tf.signal.frame(x[:, :, 0, 0], 4, 2),
    ]
    return [k.layers.Conv1D(2, 2)(k.layers.Permute((2, 1))(y)) for y in rows]


@case(floats(None, None, None, 1), ints(None, 2, 2, 3, high=256, dtype="uint8"), generations=[2])
def any_size_and_bytes(_, x, photo):
    image = tf.image
    return [
        *(image.resize(x, tf.shape(x)[1:3] // 2), image.resize_with_crop_or_pad(x, 8, 6)),
        *(image.convert_image_dtype(photo, tf.float32), image.adjust_brightness(photo, 0.3)),
        *(image.convert_image_dtype(x, tf.uint8, True), image.rgb_to_grayscale(photo)),
    ]


@case(floats(2, 6, 4, low=0, high=1), floats(2, 6, 2, low=0, high=1), generations=[2])
def detection(_, corners, scores):
    boxes = corners * 0.4 + [0, 0, 0.5, 0.5]
    chosen = tf.image.combined_non_max_suppression(boxes[:, :, None], scores, 2, 3, 0.4, 0.2)
    places = np.int32([0, 1, 1, 0, 1, 0])
    return [*chosen, tf.image.crop_and_resize(corners[:, :, :, None], boxes[0], places, (2, 3))]


@case(floats(6, 4, low=0, high=1), floats(6), generations=[2], StableHLO="depends on data")
def suppression(_, corners, scores):
    return tf.image.non_max_suppression(corners * 0.4 + [0, 0, 0.5, 0.5], scores, 4, 0.4)
