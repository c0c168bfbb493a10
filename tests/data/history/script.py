import ctypes
import sys

driver = ctypes.CDLL(sys.argv[1])
kernel = ctypes.c_void_p()
driver.cuModuleGetFunction(ctypes.byref(kernel), None, b"step")


def größe() -> None:
    driver.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, None, None, None)  # inner


for _ in range(2):
    größe()  # outer
print("in every scope:", hasattr(ctypes.CDLL(None), "cuLaunchKernel"))
