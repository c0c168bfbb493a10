add_folder(USES debugger/dataflow)
# A replay of a matrix product runs to a hundred million operations.
target_compile_options(${folder} PRIVATE -O2)
