"""The layers that prepare numbers, images and sound. `catalog` imports each family."""
