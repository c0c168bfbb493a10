#include "agent/tensors.hpp"

#include <sys/uio.h>

#include <algorithm>

#include "agent/allocations.hpp"
#include "agent/python_stack.hpp"
#include "agent/store.hpp"
#include "agent/tensor_bounds.hpp"

namespace warpsight::agent {
namespace {

using Read = void (*)(std::uint64_t address, void* into, std::size_t bytes);
using Extents = std::array<std::int64_t, most_dimensions>;

struct Dtype {
  std::string_view name;
  std::uint32_t bytes;
};

// In the order of c10::ScalarType, which only grows.
constexpr auto torch_dtypes = std::to_array<Dtype>({
    {"uint8", 1},           {"int8", 1},
    {"int16", 2},           {"int32", 4},
    {"int64", 8},           {"float16", 2},
    {"float32", 4},         {"float64", 8},
    {"complex32", 4},       {"complex64", 8},
    {"complex128", 16},     {"bool", 1},
    {"qint8", 1},           {"quint8", 1},
    {"qint32", 4},          {"bfloat16", 2},
    {"quint4x2", 1},        {"quint2x4", 1},
    {"bits1x8", 1},         {"bits2x4", 1},
    {"bits4x2", 1},         {"bits8", 1},
    {"bits16", 2},          {"float8_e5m2", 1},
    {"float8_e4m3fn", 1},   {"float8_e5m2fnuz", 1},
    {"float8_e4m3fnuz", 1}, {"uint16", 2},
    {"uint32", 4},          {"uint64", 8},
});

// By numpy's one-letter codes.
constexpr std::string_view numpy_codes = "?bBhHiIlLqQefdFD";
constexpr auto numpy_dtypes = std::to_array<Dtype>({
    {"bool", 1},
    {"int8", 1},
    {"uint8", 1},
    {"int16", 2},
    {"uint16", 2},
    {"int32", 4},
    {"uint32", 4},
    {"int64", 8},
    {"uint64", 8},
    {"int64", 8},
    {"uint64", 8},
    {"float16", 2},
    {"float32", 4},
    {"float64", 8},
    {"complex64", 8},
    {"complex128", 16},
});

// The parts of c10::TensorImpl that matter here.
struct TensorImpl {
  std::array<std::uint64_t, 2> header;
  std::uint64_t storage;
  std::array<std::uint64_t, 5> metadata;
  std::uint64_t dimensions;
  Extents sizes;
  Extents strides;
  std::int64_t storage_offset;
  std::int64_t elements;
  std::uint16_t dtype;
  std::uint8_t device_type;
};

struct StorageImpl {
  std::array<std::uint64_t, 2> header;
  std::uint64_t address;
  std::array<std::uint64_t, 3> owner;
  std::uint64_t bytes;
};

// cupy._core.core._ndarray_base. Its shape and strides are std::vectors.
struct CupyArray {
  std::array<std::uint64_t, 4> header;
  std::int64_t elements;
  std::array<std::uint64_t, 3> shape;
  std::array<std::uint64_t, 3> strides;
  std::array<std::uint32_t, 4> flags;
  std::uint64_t dtype;
  std::uint64_t pointer;
};

struct CupyPointer {
  std::array<std::uint64_t, 3> header;
  std::uint64_t address;
  std::uint64_t device;
  std::uint64_t memory;
};

struct CupyMemory {
  std::array<std::uint64_t, 2> header;
  std::uint64_t address;
  std::uint64_t bytes;
};

struct Sighting {
  Allocation* allocation = nullptr;
  const Dtype* dtype = nullptr;
  Tensor tensor{};
};

// A version whose structures differ would crash a plain read, so one tensor must first make sense to careful ones.
std::array<bool, 3> layout_confirmed;

void read_owned(std::uint64_t address, void* into, std::size_t bytes) {
  if (address == 0) {
    std::memset(into, 0, bytes);
  } else {
    std::memcpy(into, as_pointer<const void>(address), bytes);
  }
}

template <class T>
T read_as(Read read, std::uint64_t address) {
  T value;
  read(address, &value, sizeof value);
  return value;
}

// Fails unless the sizes give that many elements, all of them within the range.
bool set_shape(Tensor& tensor, const Extents& sizes, const Extents& strides, std::int64_t elements, std::uint64_t start,
               std::uint64_t bytes) {
  std::uint64_t product = 1;
  std::uint64_t last = 0;
  for (std::size_t axis = 0; axis < tensor.dimensions; ++axis) {
    if (sizes[axis] <= 0 || sizes[axis] > UINT32_MAX || strides[axis] < 0 || strides[axis] > UINT32_MAX) return false;
    tensor.shape[axis] = static_cast<std::uint32_t>(sizes[axis]);
    tensor.strides[axis] = static_cast<std::uint32_t>(strides[axis]);
    product *= tensor.shape[axis];
    last += std::uint64_t{tensor.shape[axis] - 1} * tensor.strides[axis];
  }
  return product == static_cast<std::uint64_t>(elements) && tensor.address >= start &&
         tensor.address - start + (last + 1) * tensor.element_bytes <= bytes;
}

Sighting read_torch_tensor(Read read, std::uint64_t object) {
  constexpr std::uint8_t cuda = 1;
  // The object holds an at::Tensor. Before 2.10 a flag stood first, saying whether that was borrowed.
  const auto fields = read_as<std::array<std::uint64_t, 2>>(read, object + 16);
  const bool has_flag = (fields[0] & 0xff) == 1 || fields[0] < 4096 || fields[0] % 8 != 0;
  const auto impl = read_as<TensorImpl>(read, fields[has_flag ? 1 : 0]);
  if (impl.device_type != cuda || impl.storage == 0 || impl.dimensions > most_dimensions ||
      impl.dtype >= torch_dtypes.size()) {
    return {};
  }
  const auto storage = read_as<StorageImpl>(read, impl.storage);
  const auto start = storage.address;
  auto* allocation = find_allocation(AllocationKind::block, start);
  if (allocation == nullptr || allocation->freed != 0) allocation = find_allocation(AllocationKind::driver, start);
  if (allocation == nullptr || allocation->freed != 0) return {};
  const auto& dtype = torch_dtypes[impl.dtype];
  Tensor tensor{.address = start + impl.storage_offset * dtype.bytes,
                .element_bytes = dtype.bytes,
                .dimensions = static_cast<std::uint32_t>(impl.dimensions)};
  if (!set_shape(tensor, impl.sizes, impl.strides, impl.elements, start, allocation->bytes)) return {};
  const auto unused = allocation->bytes - storage.bytes;
  const bool holds_tensor = set_shape(tensor, impl.sizes, impl.strides, impl.elements, start, storage.bytes);
  if (holds_tensor && unused <= UINT32_MAX && unused != 0 && allocation->unused_bytes == 0 &&
      allocation->kind == AllocationKind::block) {
    allocation->unused_bytes = static_cast<std::uint32_t>(unused);
    note_exact_size(start, storage.bytes);
  }
  return {allocation, &dtype, tensor};
}

Sighting read_cupy_array(Read read, std::uint64_t object) {
  constexpr int numpy_code = 25;
  const auto array = read_as<CupyArray>(read, object);
  const auto shape_bytes = array.shape[1] - array.shape[0];
  if (shape_bytes > sizeof(Extents) || array.strides[1] - array.strides[0] != shape_bytes || array.dtype == 0)
    return {};
  const auto code = numpy_codes.find(read_as<char>(read, array.dtype + numpy_code));
  if (code == std::string_view::npos) return {};
  const auto& dtype = numpy_dtypes[code];
  Extents sizes{};
  Extents strides{};
  read(array.shape[0], sizes.data(), shape_bytes);
  read(array.strides[0], strides.data(), shape_bytes);
  for (auto& stride : strides) stride = stride % dtype.bytes == 0 ? stride / dtype.bytes : -1;
  const auto pointer = read_as<CupyPointer>(read, array.pointer);
  const auto memory = read_as<CupyMemory>(read, pointer.memory);
  Tensor tensor{.address = pointer.address,
                .element_bytes = dtype.bytes,
                .dimensions = static_cast<std::uint32_t>(shape_bytes / 8)};
  if (!set_shape(tensor, sizes, strides, array.elements, memory.address, memory.bytes)) return {};
  const auto identity = static_cast<std::uint32_t>(pointer.memory >> 4);
  auto* allocation = find_allocation(AllocationKind::array, memory.address);
  if (allocation == nullptr || allocation->identity != identity || allocation->bytes != memory.bytes) {
    allocation = record_allocation(AllocationKind::array, memory.address, memory.bytes, {});
    if (allocation == nullptr) return {};
    allocation->identity = identity;
  }
  allocation->freed = history().header.time;
  return {allocation, &dtype, tensor};
}

std::uint64_t bytes_spanned(const Tensor& tensor) {
  std::uint64_t last = 0;
  for (std::size_t axis = 0; axis < tensor.dimensions; ++axis) {
    last += std::uint64_t{tensor.shape[axis] - 1} * tensor.strides[axis];
  }
  return (last + 1) * tensor.element_bytes;
}

// The first name stays, since later ones tend to be a callee's parameters. But `weights` is better than `args[0]`.
template <class GetName>
void note_tensor(TensorLibrary library, Read read, std::uint64_t object, bool has_name, GetName get_name) {
  auto [allocation, dtype, tensor] =
      (library == TensorLibrary::torch ? read_torch_tensor : read_cupy_array)(read, object);
  if (allocation == nullptr) return;
  layout_confirmed[static_cast<int>(library)] = true;
  auto& kept = tensor.address == allocation->address ? allocation->whole : allocation->view;
  if (kept.address == tensor.address) {
    const auto span = bytes_spanned(tensor);
    const auto kept_span = bytes_spanned(kept);
    const bool has_better_name =
        has_name && (kept.name == 0 || (bytes_of(kept.name).ends_with(']') && !get_name().ends_with(']')));
    if (span < kept_span || (span == kept_span && !has_better_name)) return;
  }
  tensor.dtype = intern_text(dtype->name);
  tensor.name = has_name ? intern_text(get_name()) : 0;
  kept = tensor;
}

}  // namespace

void read_unowned(std::uint64_t address, void* into, std::size_t bytes) {
  std::memset(into, 0, bytes);
  const iovec local{into, bytes};
  const iovec remote{as_pointer<void>(address), bytes};
  if (address != 0 && bytes != 0) process_vm_readv(this_thread(), &local, 1, &remote, 1, 0);
}

TensorLibrary library_of(std::string_view root_class) {
  if (root_class == "torch._C.TensorBase" || root_class == "torch._C._TensorBase") return TensorLibrary::torch;
  return root_class == "cupy._core.core._ndarray_base" ? TensorLibrary::cupy : TensorLibrary::none;
}

void note_unowned_tensor(TensorLibrary library, std::uint64_t object, std::string_view name) {
  note_tensor(library, read_unowned, object, !name.empty(), [&] { return name; });
}

void note_owned_tensor(TensorLibrary library, std::uint64_t object, std::uint64_t name) {
  if (!layout_confirmed[static_cast<int>(library)]) return;
  note_tensor(library, read_owned, object, true, [&] { return python_text(name); });
}

}  // namespace warpsight::agent
