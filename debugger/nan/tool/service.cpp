// The thread that passes a held store on to warpsight, and answers its requests.
//
// A process announces its id on the FIFO `processes` in the folder, then writes lines of JSON to PID.out and reads
// lines of words from PID.in. debugger/nan/stores/held_store.cpp is the other end.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cinttypes>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <future>
#include <ranges>
#include <span>
#include <thread>

#include "job_state.hpp"

namespace warpsight::tool {
namespace {

using namespace std::chrono_literals;

// These give members of a JSON object, each with a comma after it.
std::string member(const std::string& name, const std::string& json) { return '"' + name + "\":" + json + ','; }
std::string number(const std::string& name, std::uint64_t value) { return member(name, std::to_string(value)); }

std::string text(const std::string& name, std::string value) {
  std::ranges::replace_if(value, [](char letter) { return letter == '"' || letter == '\\' || letter < ' '; }, '?');
  return member(name, '"' + value + '"');
}

template <class Numbers>
std::string list(const std::string& name, const Numbers& values) {
  std::string json;
  for (const std::uint32_t value : values) json += (json.empty() ? "" : ",") + std::to_string(value);
  return member(name, '[' + json + ']');
}

void send(const std::string& event, const std::string& members) {
  std::fprintf(job().replies, "{%s\"event\":\"%s\"}\n", members.c_str(), event.c_str());
  std::fflush(job().replies);
}

// Its cubin is saved in the folder, where warpsight reads it.
std::string describe_launch(std::uint32_t serial) {
  const Lock lock(job().mutex);
  const auto& launch = job().launches[serial % kept_launches];
  if (launch.serial != serial || launch.kernel == nullptr) return "";
  auto& module = *launch.kernel->module;
  const auto file = std::to_string(getpid()) + "-" + std::to_string(module.number) + ".cubin";
  if (!module.is_saved)
    module.is_saved = (std::ofstream(job().folder + "/" + file) << module.cubin << std::flush).good();
  return number("serial", serial) + number("number", launch.number) + number("kernel_number", launch.kernel_number) +
         number("run", launch.run) + number("node", launch.node) + text("kernel", launch.kernel->name) +
         number("entry", launch.kernel->pc) + text("cubin", file) + list("blocks", launch.blocks) +
         list("threads", launch.threads) + list("cluster", launch.cluster);
}

// Has the held thread copy memory into the mailbox.
const void* read_device(volatile Mailbox& box, std::uint32_t space, std::uint64_t address, std::uint32_t size) {
  box.read_space = space;
  box.read_address = address;
  box.read_size = size;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  box.turn = read_posted;
  while (box.turn != read_done) std::this_thread::yield();
  std::atomic_thread_fence(std::memory_order_seq_cst);
  return const_cast<const std::uint32_t*>(box.data);
}

std::pair<std::uint64_t, Allocation> allocation_at(std::uint64_t address) {
  const Lock lock(job().mutex);
  auto found = job().allocations.upper_bound(address);
  if (found == job().allocations.begin()) return {};
  --found;
  return address - found->first < found->second.size ? *found : decltype(job().allocations)::value_type{};
}

std::string describe_allocation(std::uint64_t address) {
  const auto [start, allocation] = allocation_at(address);
  return number("start", start) + number("size", allocation.size) +
         number("host_can_write", allocation.host_can_write ? 1 : 0);
}

std::string describe_bytes(volatile Mailbox& box, std::uint32_t space, std::uint64_t address, std::uint64_t size) {
  // A read outside the allocations would end the kernel.
  if (space == global_space) {
    const auto [start, allocation] = allocation_at(address);
    size = allocation.size == 0 ? 0 : std::min(size, start + allocation.size - address);
  }
  const auto skipped = address % 4;
  size = std::min<std::uint64_t>(size, read_limit - skipped);
  const auto* bytes =
      static_cast<const unsigned char*>(read_device(box, space, address - skipped, size == 0 ? 0 : size + skipped));
  std::string digits;
  for (auto at = skipped; at < skipped + size; ++at)
    digits += {"0123456789abcdef"[bytes[at] >> 4], "0123456789abcdef"[bytes[at] & 15]};
  return text("bytes", digits);
}

// The latest copy or memset that covers the address.
std::string describe_transfer(std::uint64_t address, std::uint64_t before_serial) {
  constexpr std::array names{"host_copy", "device_copy", "memset"};
  const Lock lock(job().mutex);
  for (const auto& transfer : std::views::reverse(job().transfers)) {
    const auto offset = address - transfer.address;
    if (offset >= transfer.size || transfer.serial >= before_serial) continue;
    const auto word = transfer.words.find(offset / 4 * 4);
    return text("kind", names[static_cast<std::size_t>(transfer.kind)]) + number("address", transfer.address) +
           number("size", transfer.size) + number("serial", transfer.serial) +
           number("after_launch", transfer.after_launch) +
           number("source", transfer.kind != Transfer::Kind::host_copy ? transfer.source
                            : word != transfer.words.end()             ? word->second
                                                                       : 0);
  }
  return "";
}

// The latest of `count` slots on the device.
std::string describe_special(const Context& context, const SpecialStore* slots, std::uint32_t count,
                             std::uint64_t before_serial) {
  const auto* first = static_cast<const SpecialStore*>(
      read_device(*context.mailbox, global_space, reinterpret_cast<std::uint64_t>(slots), count * sizeof *slots));
  SpecialStore latest{};
  for (const auto& store : std::span(first, count)) {
    if (store.serial < before_serial && store.serial > latest.serial) latest = store;
  }
  return number("address", latest.address) + number("serial", latest.serial) + number("pc", latest.pc);
}

// Where a function or a variable of a launch's module was loaded. Another thread may hold the driver's locks until the
// held kernel ends, so the driver is asked on a thread that can be left behind.
std::string describe_symbol(std::uint32_t serial, const std::string& name, bool is_function) {
  std::unique_lock lock(job().mutex);
  const auto kernel = job().launches[serial % kept_launches].kernel;
  lock.unlock();
  if (kernel == nullptr) return "";
  std::packaged_task find([module = kernel->module, name, is_function] {
    std::uint64_t pc = 0;
    std::uint64_t size = 0;
    if (is_function)
      return SANITIZER(sanitizerGetFunctionPcAndSize)(module->handle, name.c_str(), &pc, &size) == SANITIZER_SUCCESS
                 ? pc
                 : 0;
    void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    reinterpret_cast<decltype(&cuCtxSetCurrent)>(dlsym(driver, "cuCtxSetCurrent"))(module->context);
    reinterpret_cast<decltype(&cuModuleGetGlobal)>(dlsym(driver, "cuModuleGetGlobal_v2"))(&address, &bytes,
                                                                                          module->handle, name.c_str());
    // No callback tells of a module's variables, and only what lies in an allocation is read.
    const Lock guard(job().mutex);
    if (address != 0) job().allocations[address] = {bytes};
    return std::uint64_t{address};
  });
  auto address = find.get_future();
  std::thread(std::move(find)).detach();
  return address.wait_for(500ms) == std::future_status::ready ? number("address", address.get()) : "";
}

std::string answer(const Context& context, const std::string& request) {
  std::array<std::uint64_t, 3> words{};
  auto& [a, b, c] = words;
  const auto verb = request.substr(0, request.find(' '));
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): warpsight itself wrote the request
  std::sscanf(request.c_str(), "%*s %" SCNu64 " %" SCNu64 " %" SCNu64, &a, &b, &c);
  volatile Mailbox& box = *context.mailbox;
  if (verb == "read") return describe_bytes(box, a, b, c);
  if (verb == "allocation") return describe_allocation(a);
  if (verb == "launch") return describe_launch(a);
  if (verb == "transfer") return describe_transfer(a, b);
  if (verb == "special") return describe_special(context, &context.state->specials[special_slot(a)], 1, serial_mask);
  if (verb == "staged") return describe_special(context, context.state->staged[a % 2], staged_slots, b);
  if (verb == "function" || verb == "variable")
    return describe_symbol(a, request.substr(request.rfind(' ') + 1), verb == "function");
  return "";
}

// With warpsight gone, the verdict is that the store has no type, and the job runs on.
void converse(const Context& context) {
  volatile Mailbox& box = *context.mailbox;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  send("store", number("serial", box.serial) + number("pc", box.pc) + number("address", box.address) +
                    number("space", box.space) + number("size", box.size) + list("value", box.value) +
                    list("block", box.block) + list("thread", box.thread));
  std::uint32_t verdict = 0;
  char* line = nullptr;
  for (std::size_t capacity = 0; getline(&line, &capacity, job().requests) > 0;) {
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
    if (std::sscanf(line, "verdict %u", &verdict) == 1) break;
    send("reply", answer(context, std::string(line, std::strcspn(line, "\n"))));
  }
  std::free(line);
  box.verdict = verdict;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  box.turn = verdict_posted;
}

Context asking_context() {
  const Lock lock(job().mutex);
  for (const auto& [handle, context] : job().contexts) {
    if (context.mailbox != nullptr && context.mailbox->turn == store_posted) return context;
  }
  return {};
}

void serve() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  for (;; std::this_thread::sleep_for(1ms)) {
    if (const auto context = asking_context(); context.mailbox != nullptr) converse(context);
  }
}

}  // namespace

bool start_service() {
  const auto stem = job().folder + "/" + std::to_string(getpid());
  mkfifo((stem + ".in").c_str(), 0600);
  mkfifo((stem + ".out").c_str(), 0600);
  // This fails at once if warpsight is no longer there to read.
  const int announcements = open((job().folder + "/processes").c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
  if (announcements < 0) return false;
  dprintf(announcements, "%d\n", getpid());
  close(announcements);
  job().replies = std::fopen((stem + ".out").c_str(), "we");
  job().requests = std::fopen((stem + ".in").c_str(), "re");
  if (job().replies == nullptr || job().requests == nullptr) return false;
  std::thread(serve).detach();
  return true;
}

void send_error(const std::string& message) { send("error", text("text", message)); }

}  // namespace warpsight::tool
