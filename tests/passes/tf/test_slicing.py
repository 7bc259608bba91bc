import pytest

from tests.harness import rewritten, tensor
from tflower.dialects import tf


@pytest.mark.parametrize(
    ("positions", "left"),
    [
        ([0, 1, 2], []),
        ([0, 2, 1], ["GatherV2"]),
        ([0, 1], ["GatherV2"]),
        ([[0, 1, 2]], ["GatherV2"]),
    ],
)
def test_a_gather_goes_only_if_it_takes_everything_in_order(positions, left):
    assert rewritten("tf-canonicalize", lambda x: tf.Gather(x, positions), tensor(3, 2)) == left


def test_a_gather_of_one_element_from_each_row_stays():
    def body(x):
        return tf.GatherV2(x, [0, 1, 2], 1, batch_dims=1)

    assert rewritten("tf-canonicalize", body, tensor(3, 3)) == ["GatherV2"]
