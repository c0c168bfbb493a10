"""Writes expected.npy: what waves.cu should compute."""

import numpy as np

row, column = np.ogrid[:96, :200]
waves = (row - 37) / 8 * np.sin((column + row) / 16)
np.save("expected.npy", waves / np.maximum(abs(waves).max(axis=1, keepdims=True), 1e-30))
