// Kernels' names and parameters, and the source of those that are compiled at run time.

#include "agent/kernels.hpp"

#include <cstdio>
#include <cstdlib>

#include "agent/handlers.hpp"
#include "agent/hash_map.hpp"
#include "agent/store.hpp"
#include "agent/streams.hpp"

namespace warpsight::agent {
namespace {

constexpr std::size_t most_parameters = 512;

struct KnownHandle {
  ItemId kernel;
  std::uint32_t unloads;  // As many as there had been when `kernel` was set. After another, the handle may be reused.
  ItemId symbol;          // The name that it was looked up by.
  bool is_cukernel;
};

HashMap<KnownHandle, 65536> handles;
std::uint32_t unloads;

// `symbol` gives the name, under the lock.
template <class Symbol>
int look_up_kernel(Intercepted& call, bool is_cukernel, Symbol symbol) {
  const auto context = destination_of(call).context;
  CallRecord record(call);
  ItemId name = 0;
  {
    const Lock lock;
    name = symbol();
    record.begin(call.stacks(Purpose::other), no_stream, context_number(context)).symbol = name;
  }
  const int result = call.pass_on();
  const Lock lock;
  if (result == success) {
    auto& known = handles[load<Handle>(call[0]) | 1];
    if (known.symbol != name) known = {.symbol = name, .is_cukernel = is_cukernel};
  }
  return record.end(result);
}

ItemId intern_c_string(Word text) { return text == 0 ? 0 : intern_text(as_pointer<const char>(text)); }

// With a warm cache CuPy never calls NVRTC, but the function that loads the code still holds its source.
void keep_cupy_source() {
  for (const auto& frame : python_stack(Purpose::other).frames) {
    if (!function_name(frame).starts_with("_compile_with_cache")) continue;
    const auto name = local_named(frame, "name");
    const auto source = local_named(frame, "source");
    if (name == 0 || source == 0 || type_name(name) != "str" || type_name(source) != "str") continue;
    std::array<char, 256> file{};
    const auto stem = python_text(name);
    std::snprintf(file.data(), file.size(), "%.*s.cu", static_cast<int>(stem.size()), stem.data());
    keep_source(file.data(), python_text(source));
  }
}

}  // namespace

ItemId known_kernel(Handle function) {
  const auto* const known = handles.find(function | 1);
  return known != nullptr && known->unloads == unloads ? known->kernel : 0;
}

ItemId learn_kernel(Handle function) {
  KnownHandle known{};
  {
    const Lock lock;
    known = handles[function | 1];
    known.unloads = unloads;
  }
  const char* name = nullptr;
  const auto has_name = [&](const Driver::KernelQueries& ask) {
    return ask.name != nullptr && ask.name(&name, function) == success;
  };
  const auto* ask = known.is_cukernel ? &driver().kernel : &driver().function;
  if (!has_name(*ask)) {
    ask = known.is_cukernel ? &driver().function : &driver().kernel;
    if (!has_name(*ask)) ask = nullptr;
  }
  struct {
    Kernel kernel;
    std::array<ParameterPlace, most_parameters> places;
  } item{};
  std::size_t count = 0;
  std::size_t offset = 0;
  std::size_t bytes = 0;
  // The driver has no other way to tell how many there are than to refuse the first index that is too large.
  while (ask != nullptr && ask->parameter != nullptr && may_probe_driver() && count < most_parameters &&
         ask->parameter(function, count, &offset, &bytes) == success) {
    item.places[count++] = {static_cast<std::uint16_t>(offset), static_cast<std::uint16_t>(bytes)};
    item.kernel.parameter_bytes = std::max(item.kernel.parameter_bytes, static_cast<std::uint32_t>(offset + bytes));
  }
  const Lock lock;
  item.kernel.symbol = name != nullptr ? intern_text(name) : known.symbol;
  known.kernel =
      intern(ItemKind::kernel, {reinterpret_cast<const char*>(&item), sizeof(Kernel) + count * sizeof(ParameterPlace)});
  known.is_cukernel = ask == &driver().kernel;
  handles[function | 1] = known;
  return known.kernel;
}

std::span<const ParameterPlace> parameters_of(ItemId kernel) {
  auto places = bytes_of(kernel);
  places.remove_prefix(sizeof(Kernel));
  return {reinterpret_cast<const ParameterPlace*>(places.data()), places.size() / sizeof(ParameterPlace)};
}

int on_load_code(Intercepted& call) {
  {
    const Lock lock;
    keep_cupy_source();
  }
  return on_blocking_call(call);
}

int on_unload_code(Intercepted& call) {
  const int result = on_blocking_call(call);
  const Lock lock;
  ++unloads;
  return result;
}

int on_get_function(Intercepted& call) {
  return look_up_kernel(call, false, [&] { return intern_c_string(call[2]); });
}

int on_get_kernel(Intercepted& call) {
  return look_up_kernel(call, true, [&] { return intern_c_string(call[2]); });
}

int on_function_of_kernel(Intercepted& call) {
  return look_up_kernel(call, false, [&] { return handles[call[1] | 1].symbol; });
}

// nvrtcCreateProgram(program, source, name, header_count, headers, header_names)
int on_create_program(Intercepted& call) {
  const int result = call.pass_on();
  if (result != success) return result;
  const Lock lock;
  keep_source(call[2] != 0 ? as_pointer<const char>(call[2]) : "default_program", as_pointer<const char>(call[1]));
  for (int index = 0; index < static_cast<int>(call[3]); ++index) {
    keep_source(load<const char*>(call[5] + sizeof(Word) * index), load<const char*>(call[4] + sizeof(Word) * index));
  }
  return result;
}

}  // namespace warpsight::agent
