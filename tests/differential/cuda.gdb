## values in the focused thread
# dump: diverge_G
cuda block 0,0,0 thread 5,2,0
print threadIdx
print tid
print ratio
backtrace
## a loop over lanes
# dump: diverge_G
set $lane = 1
while $lane < 5
eval "cuda lane %d", $lane
printf "tid=%d\n", tid
set $lane++
end
## a user-defined command moves the focus
# dump: diverge_G
define at
cuda thread $arg0
print tid
end
at (3,0,0)
at (1,1,0)
## tables
# dump: diverge_G
info cuda kernels
info cuda blocks
info cuda warps
## shared memory and registers
# dump: diverge_G
cuda block 0,0,0 thread 1,0,0
print tile[0]@4
x/2f &tile[1]
print $R0
info registers $R1
