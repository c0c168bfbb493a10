// The driver loads this library into each process of the job. It has patch.cu applied to every module, and notes the
// launches, allocations and copies.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "job_state.hpp"
#include "trampolines.hpp"

namespace warpsight::tool {
namespace {

constexpr std::size_t kept_transfers = 1 << 14;
constexpr std::size_t kept_words = 1 << 12;

std::string setting(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

void prepare(CUcontext handle) {
  if (const Lock lock(job().mutex); job().contexts.contains(handle)) return;
  void* state = nullptr;
  void* mailbox = nullptr;
  constexpr std::uint64_t alignment = std::uint64_t{1} << state_alignment_bits;
  const bool ready = CHECKED(sanitizerAddPatchesFromFile, (job().folder + "/patch.fatbin").c_str(), handle) &&
                     CHECKED(sanitizerAlloc, handle, &state, sizeof(DeviceState) + alignment) &&
                     CHECKED(sanitizerAllocHost, handle, &mailbox, sizeof(Mailbox));
  const Lock lock(job().mutex);
  auto& context = job().contexts[handle];
  if (!ready) return;
  std::memset(mailbox, 0, sizeof(Mailbox));
  context.state = state_of(pack(reinterpret_cast<std::uint64_t>(state) + alignment - 1, 0, 0));
  context.mailbox = static_cast<Mailbox*>(mailbox);
}

void patch(const Module& module) {
  CHECKED(sanitizerPatchInstructions, SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, module.handle, "nan_global");
  // The Sanitizer API doesn't show what a bulk copy moves, so these modules have their stores to shared memory watched
  // too, which is too slow to do for all.
  if (has_bulk_stores(module.cubin)) {
    CHECKED(sanitizerPatchInstructions, SANITIZER_INSTRUCTION_SHARED_MEMORY_ACCESS, module.handle, "nan_shared");
    CHECKED(sanitizerPatchInstructions, SANITIZER_INSTRUCTION_MATRIX_MEMORY_ACCESS, module.handle, "nan_matrix");
  }
  CHECKED(sanitizerPatchModule, module.handle);
}

void on_module(const Sanitizer_ResourceModuleData& loaded) {
  // The Sanitizer API wants its patching calls serialised.
  static std::recursive_mutex patching;
  const std::lock_guard serialised(patching);
  prepare(loaded.context);
  auto module = std::make_shared<Module>(Module{loaded.module, loaded.context});
  if (loaded.pCubin != nullptr) module->cubin.assign(loaded.pCubin, loaded.cubinSize);
  patch(*module);
  const Lock lock(job().mutex);
  module->number = ++job().module_count;
  job().modules[loaded.module] = std::move(module);
}

void on_unload(CUmodule handle) {
  const Lock lock(job().mutex);
  ++job().generation;
  job().modules.erase(handle);
  std::erase_if(job().kernels, [&](const auto& entry) { return entry.second->module->handle == handle; });
}

std::shared_ptr<Kernel> kernel_of(const Sanitizer_LaunchData& launch) {
  std::shared_ptr<Kernel> kernel;
  {
    const Lock lock(job().mutex);
    if (const auto known = job().kernels.find(launch.function); known != job().kernels.end()) return known->second;
    const auto module = job().modules.find(launch.module);
    if (module == job().modules.end()) return nullptr;
    kernel = std::make_shared<Kernel>(Kernel{module->second, launch.functionName});
  }
  CHECKED(sanitizerGetFunctionPcAndSize, launch.module, launch.functionName, &kernel->pc, &kernel->size);
  adjust_trampolines(*kernel, launch.hStream);
  const Lock lock(job().mutex);
  return job().kernels[launch.function] = kernel;
}

// The caller holds the lock.
std::uint32_t next_serial() { return job().serial = (job().serial + 1) & serial_mask; }

// The graph that this thread is launching.
thread_local Launch graph_launch;

void on_launch(const Sanitizer_LaunchData& data, bool in_graph) {
  static const auto first_launch = std::strtoull(setting("WARPSIGHT_STORES_FROM").c_str(), nullptr, 10);
  Launch launch{.kernel = kernel_of(data),
                .blocks = {data.gridDim_x, data.gridDim_y, data.gridDim_z},
                .threads = {data.blockDim_x, data.blockDim_y, data.blockDim_z},
                .cluster = {data.clusterDim_x, data.clusterDim_y, data.clusterDim_z}};
  Context context;
  std::uint64_t packed = 0;
  {
    const Lock lock(job().mutex);
    launch.number = in_graph ? graph_launch.number : ++job().launch_count;
    launch.node = in_graph ? ++graph_launch.node : 0;
    const auto known = job().contexts.find(data.context);
    if (known == job().contexts.end() || known->second.state == nullptr || launch.kernel == nullptr) return;
    launch.serial = next_serial();
    launch.kernel_number = in_graph ? 0 : ++launch.kernel->launches;
    launch.run = ++launch.kernel->runs;
    job().launches[launch.serial % kept_launches] = launch;
    context = known->second;
    known->second.is_cleared = true;
    packed = pack(reinterpret_cast<std::uint64_t>(context.state), job().generation, launch.serial);
  }
  if (!context.is_cleared) {
    CHECKED(sanitizerMemset, context.state, 0, sizeof(DeviceState), data.hStream);
    CHECKED(sanitizerMemcpyHostToDeviceAsync, static_cast<void*>(&context.state->mailbox),
            static_cast<void*>(&context.mailbox), sizeof(void*), data.hStream);
    CHECKED(sanitizerStreamSynchronize, data.hStream);
  }
  if (launch.number >= first_launch) packed |= holds_stores;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  CHECKED(sanitizerSetLaunchCallbackData, data.hLaunch, data.function, data.hStream, reinterpret_cast<void*>(packed));
}

void keep(Transfer transfer) {
  const Lock lock(job().mutex);
  transfer.serial = next_serial();
  transfer.after_launch = job().launch_count;
  if (job().transfers.size() == kept_transfers) job().transfers.pop_front();
  job().transfers.push_back(std::move(transfer));
}

void on_copy(const Sanitizer_MemcpyData& data) {
  const bool from_host = data.direction == SANITIZER_MEMCPY_DIRECTION_HOST_TO_DEVICE;
  if (!from_host && data.direction != SANITIZER_MEMCPY_DIRECTION_DEVICE_TO_DEVICE) return;
  if (data.height > 1 || data.depth > 1 || data.srcAddress == 0) return;
  Transfer copy{from_host ? Transfer::Kind::host_copy : Transfer::Kind::device_copy, data.dstAddress, data.size};
  copy.source = data.srcAddress;
  const auto* source = reinterpret_cast<const char*>(data.srcAddress);  // NOLINT(performance-no-int-to-ptr)
  for (std::uint64_t at = 0; from_host && at < data.size && copy.words.size() < kept_words; at += 4) {
    std::uint32_t word = 0;
    at + 4 <= data.size ? std::memcpy(&word, source + at, 4) : std::memcpy(&word, source + at, data.size - at);
    if (large_halves(word) != 0 && (may_be_nan(word) || may_be_infinity(word))) copy.words.emplace(at, word);
  }
  keep(std::move(copy));
}

void on_memset(const Sanitizer_MemsetData& data) {
  const std::uint32_t repeat = data.elementSize == 1 ? 0x01010101 : data.elementSize == 2 ? 0x00010001 : 1;
  if (data.height > 1) return;
  keep({.kind = Transfer::Kind::memset,
        .address = data.address,
        .size = data.width,
        .source = std::uint32_t{data.value * repeat}});
}

void on_resource(Sanitizer_CallbackId id, const void* data) {
  const auto* memory = static_cast<const Sanitizer_ResourceMemoryData*>(data);
  const auto* module = static_cast<const Sanitizer_ResourceModuleData*>(data);
  if (id == SANITIZER_CBID_RESOURCE_MODULE_LOADED) return on_module(*module);
  if (id == SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING) return on_unload(module->module);
  const Lock lock(job().mutex);
  switch (id) {
    case SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC: job().allocations[memory->address] = {memory->size, true}; break;
    case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC:
    case SANITIZER_CBID_RESOURCE_MEMORY_ALLOC_ASYNC:
      job().allocations[memory->address] = {memory->size, (memory->flags & SANITIZER_MEMORY_FLAG_MANAGED) != 0};
      break;
    case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_FREE:
    case SANITIZER_CBID_RESOURCE_HOST_MEMORY_FREE:
    case SANITIZER_CBID_RESOURCE_MEMORY_FREE_ASYNC_DONE: job().allocations.erase(memory->address); break;
    case SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
      job().contexts.erase(static_cast<const Sanitizer_ResourceContextData*>(data)->context);
      break;
    default: break;
  }
}

void on_graph(Sanitizer_CallbackId id, const void* data) {
  if (id == SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN) {
    const Lock lock(job().mutex);
    if (static_cast<const Sanitizer_GraphLaunchData*>(data)->isGraphUpload == 0)
      graph_launch = {.number = ++job().launch_count};
  }
  const auto* node = static_cast<const Sanitizer_GraphNodeLaunchData*>(data);
  if (id != SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN || node->isGraphUpload != 0) return;
  if (node->nodeType == CU_GRAPH_NODE_TYPE_KERNEL) on_launch(node->launchData, true);
  if (node->nodeType == CU_GRAPH_NODE_TYPE_MEMCPY) on_copy(node->memcpyData);
  if (node->nodeType == CU_GRAPH_NODE_TYPE_MEMSET) on_memset(node->memsetData);
}

void SANITIZERAPI on_callback(void* /*unused*/, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id,
                              const void* data) {
  switch (domain) {
    case SANITIZER_CB_DOMAIN_RESOURCE: return on_resource(id, data);
    case SANITIZER_CB_DOMAIN_LAUNCH: return on_launch(*static_cast<const Sanitizer_LaunchData*>(data), false);
    case SANITIZER_CB_DOMAIN_MEMCPY: return on_copy(*static_cast<const Sanitizer_MemcpyData*>(data));
    case SANITIZER_CB_DOMAIN_MEMSET: return on_memset(*static_cast<const Sanitizer_MemsetData*>(data));
    case SANITIZER_CB_DOMAIN_GRAPHS: return on_graph(id, data);
    default: return;
  }
}

void subscribe() {
  job().folder = setting("WARPSIGHT_STORES_FOLDER");
  if (job().folder.empty() || !start_service()) return;
  job().sanitizer = dlopen(setting("WARPSIGHT_STORES_SANITIZER").c_str(), RTLD_NOW);
  if (job().sanitizer == nullptr) return send_error(dlerror());
  Sanitizer_SubscriberHandle subscriber = nullptr;
  if (!CHECKED(sanitizerSubscribe, &subscriber, on_callback, nullptr)) return;
  CHECKED(sanitizerEnableCallback, 1, subscriber, SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_BEGIN);
  for (const auto domain : {SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CB_DOMAIN_MEMCPY, SANITIZER_CB_DOMAIN_MEMSET,
                            SANITIZER_CB_DOMAIN_GRAPHS})
    CHECKED(sanitizerEnableDomain, 1, subscriber, domain);
}

}  // namespace

JobState& job() {
  static auto* const state = new JobState;
  return *state;
}

bool succeeded(SanitizerResult result, const char* call) {
  if (result == SANITIZER_SUCCESS) return true;
  const char* text = "an unknown error";
  SANITIZER(sanitizerGetResultString)(result, &text);
  send_error(std::string(call) + " failed with " + text);
  return false;
}

// The driver calls this as it starts, in the library that CUDA_INJECTION64_PATH names.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {  // NOLINT(readability-identifier-naming)
  static std::once_flag once;
  std::call_once(once, subscribe);
  return 1;
}

}  // namespace warpsight::tool
