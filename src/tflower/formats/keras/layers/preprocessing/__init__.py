"""The layers that prepare numbers, images and sound."""
