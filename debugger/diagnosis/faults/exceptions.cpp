#include "debugger/diagnosis/faults/exceptions.hpp"

#include <cudadebugger.h>

#include <algorithm>
#include <array>

namespace warpsight::faults {
namespace {

constexpr std::string_view check_the_index =
    "Check the index and the pointer of this access against the size of the allocation.";
constexpr std::string_view check_the_space =
    "Check the index against the size of the array, and the launch's third argument if the array is dynamic shared "
    "memory.";
constexpr std::string_view check_the_alignment =
    "An access must start at a multiple of its size. Check casts to wider types, row pitches and offsets in bytes.";
constexpr std::string_view enlarge_the_stack =
    "Bound the recursion or shrink the local arrays, or raise the limit with cudaDeviceSetLimit(cudaLimitStackSize, "
    "BYTES).";
constexpr std::string_view check_the_target =
    "Check function pointers and virtual calls (an object made on the host has the host's table), and local arrays "
    "whose overrun could reach a return address.";
constexpr std::string_view check_the_build =
    "Check that the code was built for this GPU, and any inline PTX on this line. If both are right, suspect the "
    "compiler or the GPU.";
constexpr std::string_view check_the_cluster =
    "A block must stay until the others have finished with its shared memory: end the kernel with cluster.sync(), and "
    "check the rank.";

// CUDBG_EXCEPTION_TMA_SYSCALL, which is in the header from CUDA 13.3 on.
constexpr std::uint32_t tma_syscall_exception = 36;

// The header calls some codes reserved. Drivers before CUDA 13.1 still raise them.
constexpr std::array<Exception, 37> exceptions{{
    {CUDBG_EXCEPTION_NONE, ReportKind::unknown_exception, "GPU exception", Subject::code,
     "raised an exception whose kind the driver did not record",
     "Drivers before 555 can leave the kind out of a dump. For it, run again with: warpsight run --thorough -- "
     "COMMAND"},
    {CUDBG_EXCEPTION_RESERVED_0, ReportKind::illegal_address, "Illegal address", Subject::address,
     "used an address where nothing is mapped", check_the_index, true},
    {CUDBG_EXCEPTION_RESERVED_1, ReportKind::stack_overflow, "Stack overflow", Subject::stack, "ran out of stack",
     enlarge_the_stack, true},
    {CUDBG_EXCEPTION_RESERVED_2, ReportKind::hardware_stack_overflow, "Hardware stack overflow", Subject::stack,
     "nested its calls or branches deeper than the hardware allows", enlarge_the_stack},
    {CUDBG_EXCEPTION_WARP_ILLEGAL_INSTRUCTION, ReportKind::illegal_instruction, "Illegal instruction", Subject::code,
     "ran an instruction that is not valid, or not with these operands", check_the_build},
    {CUDBG_EXCEPTION_WARP_OUT_OF_RANGE_ADDRESS, ReportKind::out_of_range, "Address out of range", Subject::address,
     "used an address outside its shared or local memory, or outside the address space", check_the_space},
    {CUDBG_EXCEPTION_WARP_MISALIGNED_ADDRESS, ReportKind::misaligned_address, "Misaligned address", Subject::alignment,
     "used an address that is no multiple of the size of the access", check_the_alignment},
    {CUDBG_EXCEPTION_WARP_INVALID_ADDRESS_SPACE, ReportKind::invalid_address_space, "Invalid address space",
     Subject::address, "used an address in a memory space that the instruction can't reach",
     "Check the index, and that the pointer is into the right kind of memory: atomics can't work on local variables."},
    {CUDBG_EXCEPTION_WARP_INVALID_PC, ReportKind::invalid_pc, "Invalid PC", Subject::code,
     "jumped to where there is no code", check_the_target},
    {CUDBG_EXCEPTION_WARP_HARDWARE_STACK_OVERFLOW, ReportKind::hardware_stack_overflow, "Hardware stack overflow",
     Subject::stack, "nested its calls or branches deeper than the hardware allows", enlarge_the_stack},
    {CUDBG_EXCEPTION_DEVICE_ILLEGAL_ADDRESS, ReportKind::illegal_address, "Illegal address", Subject::address,
     "used an address where nothing is mapped", check_the_index},
    {CUDBG_EXCEPTION_RESERVED_3, ReportKind::misaligned_address, "Misaligned address", Subject::alignment,
     "used an address that is no multiple of the size of the access", check_the_alignment, true},
    {CUDBG_EXCEPTION_WARP_ASSERT, ReportKind::assertion, "Assertion failed", Subject::assertion, "failed an assertion",
     "The condition depends on this thread's data: look at the kernel's inputs for these threads.", true},
    {CUDBG_EXCEPTION_RESERVED_4, ReportKind::syscall_error, "Device call failed", Subject::other,
     "made a bad call to malloc, free or printf",
     "Check for a pointer that is freed twice or did not come from the device's malloc, and for overruns of the heap.",
     true},
    {CUDBG_EXCEPTION_WARP_ILLEGAL_ADDRESS, ReportKind::illegal_address, "Illegal address", Subject::address,
     "used an address where nothing is mapped", check_the_index},
    {CUDBG_EXCEPTION_RESERVED_5, ReportKind::nonmigratable_atomic, "Atomic on host memory", Subject::other,
     "made a system-wide atomic on memory that can't move to the GPU",
     "Use device or managed memory for this variable, or an atomic of narrower scope.", true},
    {CUDBG_EXCEPTION_RESERVED_6, ReportKind::invalid_atomic, "Unsupported atomic", Subject::other,
     "made a system-wide atomic that the link to this memory does not support",
     "Use device or managed memory for this variable, or an atomic of narrower scope.", true},
    {CUDBG_EXCEPTION_CLUSTER_OUT_OF_RANGE_ADDRESS, ReportKind::cluster_out_of_range, "Cluster address out of range",
     Subject::address, "used an address outside the shared memory of its cluster", check_the_space},
    {CUDBG_EXCEPTION_CLUSTER_BLOCK_NOT_PRESENT, ReportKind::cluster_block_not_present, "Cluster block not present",
     Subject::address, "used the shared memory of a block that has exited, or is not in its cluster",
     check_the_cluster},
    {CUDBG_EXCEPTION_WARP_STACK_CANARY, ReportKind::stack_canary, "Stack overwritten", Subject::other,
     "found on returning that its stack had been overwritten",
     "Check the indexes of this function's local arrays, and of those it passes to others."},
    {CUDBG_EXCEPTION_WARP_TMEM_ACCESS_CHECK, ReportKind::tensor_memory_access, "Bad tensor memory access",
     Subject::other, "used tensor memory that is not allocated, or lanes of it that are another warp's",
     "Check the column against the size given to tcgen05.alloc, and the lane against the warp's rank."},
    {CUDBG_EXCEPTION_WARP_TMEM_LEAK, ReportKind::tensor_memory_leak, "Tensor memory leaked", Subject::other,
     "exited with tensor memory still allocated", "Call tcgen05.dealloc on every path out of the kernel."},
    {CUDBG_EXCEPTION_WARP_CALL_REQUIRES_NEWER_DRIVER, ReportKind::driver_too_old, "Driver too old", Subject::other,
     "called a function that this driver does not have",
     "Update the driver, or build with the toolkit that matches it."},
    {CUDBG_EXCEPTION_WARP_MISALIGNED_PC, ReportKind::misaligned_pc, "Misaligned PC", Subject::code,
     "jumped into the middle of an instruction", check_the_target},
    {CUDBG_EXCEPTION_WARP_PC_OVERFLOW, ReportKind::pc_overflow, "PC overflow", Subject::code,
     "jumped beyond the address space", check_the_target},
    {CUDBG_EXCEPTION_WARP_MISALIGNED_REG, ReportKind::misaligned_register, "Misaligned register", Subject::other,
     "ran an instruction whose group of registers starts at an odd number", check_the_build},
    {CUDBG_EXCEPTION_WARP_ILLEGAL_INSTR_ENCODING, ReportKind::illegal_instruction, "Illegal instruction", Subject::code,
     "ran something that is no instruction of this GPU", check_the_build},
    {CUDBG_EXCEPTION_WARP_ILLEGAL_INSTR_PARAM, ReportKind::illegal_instruction, "Illegal instruction", Subject::code,
     "gave an instruction an operand that it does not allow",
     "Check the operands on this line: a barrier's number and count, a warp mask, a descriptor or an address."},
    {CUDBG_EXCEPTION_WARP_OUT_OF_RANGE_REGISTER, ReportKind::register_out_of_range, "Register out of range",
     Subject::other, "used a register that it was not given",
     "Check setmaxnreg against what the code after it needs, and that separately compiled functions have the same "
     "register limit."},
    {CUDBG_EXCEPTION_WARP_INVALID_CONST_ADDR_LDC, ReportKind::invalid_constant_address, "Invalid constant address",
     Subject::address, "read outside a constant bank",
     "Check the index of the __constant__ array or of the array in a parameter."},
    {CUDBG_EXCEPTION_WARP_MMU_FAULT, ReportKind::illegal_address, "Illegal address", Subject::address,
     "used an address where nothing is mapped", check_the_index},
    {CUDBG_EXCEPTION_WARP_ARRIVE, ReportKind::mbarrier_arrival, "Bad arrival at an mbarrier", Subject::other,
     "arrived at an mbarrier that expected no more arrivals",
     "Compare the count given to mbarrier.init with the number of threads that arrive in each phase."},
    {CUDBG_EXCEPTION_CLUSTER_POISON, ReportKind::cluster_poison, "Uncorrectable error in a cluster", Subject::other,
     "read another block's shared memory and met an uncorrectable error",
     "This points at the hardware: look for ECC errors in nvidia-smi -q and for Xid messages in the kernel's log."},
    {CUDBG_EXCEPTION_WARP_API_STACK_ERROR, ReportKind::stack_overflow, "Stack overflow", Subject::stack,
     "ran out of stack", enlarge_the_stack},
    {CUDBG_EXCEPTION_WARP_BLOCK_NOT_PRESENT, ReportKind::cluster_block_not_present, "Cluster block not present",
     Subject::address, "used the shared memory of a block that has exited, or is not in its cluster",
     check_the_cluster},
    {CUDBG_EXCEPTION_WARP_USER_STACK_OVERFLOW, ReportKind::stack_overflow, "Stack overflow", Subject::stack,
     "ran out of stack", enlarge_the_stack},
    {tma_syscall_exception, ReportKind::syscall_error, "Tensor copy failed", Subject::other,
     "made a bulk tensor copy that the driver refused",
     "Check the tensor map, the coordinates and the alignment of the shared buffer."},
}};

constexpr Exception unknown_exception{0,
                                      ReportKind::unknown_exception,
                                      "GPU exception",
                                      Subject::other,
                                      "raised an exception that this version of warpsight does not know",
                                      "Look its code up under CUDBGException_t in the toolkit's cudadebugger.h."};

}  // namespace

const Exception& exception_of(std::uint32_t code) {
  const auto* const found = std::ranges::find(exceptions, code, &Exception::code);
  return found == exceptions.end() ? unknown_exception : *found;
}

bool is_page_fault(std::uint32_t code) { return exception_of(code).kind == ReportKind::illegal_address; }

}  // namespace warpsight::faults
